//! What the runtime's `codec` is told of each type.

use seamwire_schema::model::{
    Choice, Constraints, Field, Payload, Presence, Quantifier, Record, Shape, Tagging, Type,
    TypeId, TypeKind, Variant,
};

use super::names;
use super::source::{Source, function, indent, quote};

pub(super) fn write(source: &mut Source<'_>) {
    let here =
        source.schema.type_defs().filter(|(id, _)| source.module.place_of(*id) == source.place);
    let definitions = here.map(|(id, def)| {
        let description = match &def.shape {
            Shape::Alias(target) => describe(source, target),
            Shape::Struct(record) => structure(source, record),
            Shape::Enum(choice) => enumeration(choice),
            Shape::Union(choice) => union(source, id, choice),
        };
        let name = quote(&source.schema.type_name(id));
        format!("{}.Define({name}, {description})\n", source.import("codec"))
    });
    let body: String = definitions.collect();
    if !body.is_empty() {
        source.add(function("", "init()", &body));
    }
}

/// The expression for one use of a type.
pub(super) fn describe(source: &Source<'_>, ty: &Type) -> String {
    let codec = source.import("codec");
    if let Some(value) = source.constant(ty) {
        return format!("{codec}.Literal({})", quote(&value.to_string()));
    }
    let holding = |container: &str, inner| format!("{container}({})", describe(source, inner));
    let base = match &ty.kind {
        TypeKind::Bool => "Bool".to_owned(),
        TypeKind::Int(_) if ty.constraints.number => "SafeInteger".to_owned(),
        TypeKind::Int(int) if int.is_wide() => "Decimal".to_owned(),
        TypeKind::Int(_) => "Integer".to_owned(),
        TypeKind::Float(_) => "Float".to_owned(),
        TypeKind::String => "String".to_owned(),
        TypeKind::Bytes => "Bytes".to_owned(),
        TypeKind::Json => "AnyJSON".to_owned(),
        TypeKind::Empty | TypeKind::Literal(_) => "Empty".to_owned(),
        TypeKind::List(item) => holding("List", item),
        TypeKind::Array(item, _) => holding("Array", item),
        TypeKind::Map(item) => holding("Map", item),
        TypeKind::Nullable(inner) => holding("Nullable", inner),
        TypeKind::Named(id) => format!("Named({})", quote(&source.schema.type_name(*id))),
    };
    format!("{codec}.{base}{}", constraints(&ty.constraints))
}

fn constraints(limits: &Constraints) -> String {
    let bounds = [
        ("Min", &limits.min),
        ("Max", &limits.max),
        ("Above", &limits.above),
        ("Below", &limits.below),
    ];
    let bounds =
        bounds.map(|(name, bound)| (name, bound.as_ref().map(|it| quote(&it.to_string()))));
    let others = [
        ("MinLen", (limits.min_len > 0).then(|| limits.min_len.to_string())),
        ("MaxLen", limits.max_len.map(|most| most.to_string())),
        ("MaxBytes", limits.max_bytes.map(|most| most.to_string())),
        ("Pattern", limits.pattern.as_deref().map(quote)),
        ("Unique", limits.unique.then(String::new)),
        ("Secret", limits.secret.then(String::new)),
    ];
    let calls = bounds.into_iter().chain(others);
    calls.filter_map(|(name, argument)| Some(format!(".{name}({})", argument?))).collect()
}

/// A call with one argument on each line.
fn listing(function: &str, arguments: impl Iterator<Item = String>) -> String {
    let lines: String = arguments.map(|argument| argument + ",\n").collect();
    let lines = if lines.is_empty() { lines } else { format!("\n{}", indent(&lines)) };
    format!("codec.{function}({lines})")
}

fn structure(source: &Source<'_>, record: &Record) -> String {
    let field = |Field { decl, ty, presence, .. }: &Field| {
        let (name, described) = (quote(&decl.wire_name), describe(source, ty));
        match presence {
            Presence::Required => format!("codec.Required({name}, {described})"),
            Presence::Optional => format!("codec.Optional({name}, {described})"),
            Presence::Default(id) => {
                let json = source.schema.to_json(ty, &source.schema[*id]).to_string();
                format!("codec.Default({name}, {described}, {})", quote(&json))
            }
        }
    };
    let mut text = listing("Struct", record.fields.iter().map(field));
    for rule in &record.rules {
        let method = match rule.quantifier {
            Quantifier::Exactly => "ExactlyOne",
            Quantifier::AtMost => "AtMostOne",
            Quantifier::AtLeast => "AtLeastOne",
        };
        let group = |group: &Vec<String>| {
            let fields = group.iter().filter_map(|name| record.field(name));
            let names: Vec<_> = fields.map(|field| quote(&field.decl.wire_name)).collect();
            format!("[]string{{{}}}", names.join(", "))
        };
        let groups: Vec<_> = rule.groups.iter().map(group).collect();
        text += &format!(".{method}({})", groups.join(", "));
    }
    text + if record.open { ".Open()" } else { "" }
}

fn by_position(choice: &Choice, describe: impl Fn(&Variant) -> String) -> Vec<String> {
    let mut all = vec!["codec.Reserved".to_owned(); choice.positions];
    choice.variants.iter().for_each(|variant| all[variant.position] = describe(variant));
    all
}

fn enumeration(choice: &Choice) -> String {
    let variants = by_position(choice, |variant| match variant.number {
        Some(number) => format!("codec.Number({number})"),
        None => format!("codec.Name({})", quote(&variant.decl.wire_name)),
    });
    listing("Enum", variants.into_iter()) + if choice.open { ".Open()" } else { "" }
}

fn union(source: &Source<'_>, id: TypeId, choice: &Choice) -> String {
    let owner = source.name(id);
    let variants = by_position(choice, |Variant { decl, payload, .. }| {
        let (go, name) = (names::variant(&owner, &decl.name), quote(&decl.wire_name));
        let (form, payload) = match payload {
            Payload::None => return format!("codec.Bare[{go}]({name})"),
            Payload::Type(ty) if source.constant(ty).is_some() => ("Holding", describe(source, ty)),
            Payload::Type(ty) => ("Wrapping", describe(source, ty)),
            Payload::Fields(record) => ("Holding", structure(source, record)),
        };
        format!("codec.{form}[{go}]({name}, {payload})")
    });
    let rest =
        choice.open.then(|| format!("codec.Unrecognized[{}]()", names::unrecognized(&owner)));
    let tagging = match &choice.tagging {
        Tagging::Field(tag) => format!(".Tagged({})", quote(tag)),
        Tagging::Untagged => ".Untagged()".to_owned(),
        Tagging::Name | Tagging::Number => String::new(),
    };
    listing("Union", variants.into_iter().chain(rest)) + &tagging
}
