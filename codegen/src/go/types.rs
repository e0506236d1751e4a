//! The schema's types, as Go's own.

use seamwire_schema::model::{
    Choice, Field, Payload, Presence, Record, Role, Shape, Type, TypeId, TypeKind, Value, Variant,
};

use super::source::{Place, Row, Source, aligned, function, quote};
use super::{comments, names};

pub(super) fn write(source: &mut Source<'_>) {
    if source.place == Place::Session {
        source.about = comments::plain(
            "Package session has the built-in types of the session wire.\n\n\
             A name that ends in an underscore is one of the protocol's own types, which a built-in\n\
             holds. Use it by its name in the protocol's package.",
        );
    }
    for (id, def) in source.schema.type_defs() {
        if source.module.place_of(id) == source.place {
            match &def.shape {
                Shape::Alias(target) => alias(source, id, target),
                Shape::Struct(record) => structure(source, id, record),
                Shape::Enum(choice) => enumeration(source, id, choice),
                Shape::Union(choice) => union(source, id, choice),
            }
        } else if source.place == Place::Root && !source.module.is_built_in(&def.decl) {
            borrowed(source, id);
        }
    }
}

fn comment(source: &Source<'_>, id: TypeId) -> String {
    let (name, def) = (source.name(id), &source.schema[id]);
    let (mut decl, of) = (def.decl.clone(), &def.decl.wire_name);
    let summary = match def.role {
        Role::Declared | Role::Grant => String::new(),
        Role::Params => format!("{name} holds the parameters of {of}."),
        Role::Result => format!("{name} is the result of {of}."),
        Role::Item => format!("{name} is an item of {of}."),
        Role::Value => format!("{name} is the value of {of}."),
        Role::Error => format!("{name} is the error {of}."),
        Role::Event => format!("{name} is the event {of}."),
        Role::Notification => format!("{name} is the notification {of}."),
    };
    if matches!(def.role, Role::Params | Role::Result | Role::Item | Role::Value) {
        decl.docs.clear();
    }
    let notes = match &def.shape {
        Shape::Struct(record) => rules(record),
        Shape::Enum(choice) if choice.open => {
            vec![
                "It is open: a newer server may send a value that has no constant here.".to_owned(),
            ]
        }
        Shape::Union(choice) => {
            let known = choice.variants.iter().map(|each| names::variant(&name, &each.decl.name));
            let all = known.chain(choice.open.then(|| names::unrecognized(&name)));
            let links: Vec<_> = all.map(|variant| format!("[{variant}]")).collect();
            let lines: Vec<_> = links.chunks(4).map(|links| links.join(", ")).collect();
            vec![format!("{name} is one of {}.", lines.join(",\n"))]
        }
        _ => Vec::new(),
    };
    comments::describe(&summary, &decl, &notes)
}

fn rules(record: &Record) -> Vec<String> {
    let spelt = record.rules.iter().map(|rule| rule.spell(&|field| names::field(field, false)));
    spelt.map(|rule| format!("It must have {rule}.")).collect()
}

/// Gives a type that `session` has to declare its own name in the protocol's package.
fn borrowed(source: &mut Source<'_>, id: TypeId) {
    let (name, there) = (source.name(id), source.declared_name(id));
    let session = source.import("session");
    source.add(format!("{}type {name} = {session}.{there}", comment(source, id)));
    let shape = &source.schema[id].shape;
    let (Shape::Enum(choice) | Shape::Union(choice)) = shape else { return };
    let keyword = if matches!(shape, Shape::Enum(_)) { "const" } else { "type" };
    for Variant { decl, .. } in &choice.variants {
        let [here, there] = [&name, &there].map(|owner| names::variant(owner, &decl.name));
        let comment = comments::describe("", decl, &[]);
        source.add(format!("{comment}{keyword} {here} = {session}.{there}"));
    }
    if choice.open && keyword == "type" {
        let [here, there] = [&name, &there].map(|owner| names::unrecognized(owner));
        source.add(format!("type {here} = {session}.{there}"));
    }
}

/// A container gets a type of its own because it may hold itself, and a secret because it needs methods.
fn alias(source: &mut Source<'_>, id: TypeId, target: &Type) {
    let is_constant = source.constant(target).is_some();
    let adds_secret = match target.kind {
        TypeKind::Named(_) => target.constraints.secret,
        _ => source.module.secretive.contains(&id),
    };
    // Go allows no methods on a pointer or an interface.
    let has_methods = adds_secret
        && !is_constant
        && !matches!(source.schema.resolve(target).kind, TypeKind::Nullable(_))
        && !source.is_union(target);
    let is_own = has_methods || (target.inner().is_some() && !is_constant);
    let (name, equals) = (source.name(id), if is_own { "" } else { "= " });
    source.add(format!("{}type {name} {equals}{}", comment(source, id), source.go_type(target)));
    if has_methods {
        printers(source, id, &name);
    }
}

fn structure(source: &mut Source<'_>, id: TypeId, record: &Record) {
    let (name, def) = (source.name(id), &source.schema[id]);
    let rows = fields(source, record, def.role == Role::Error);
    source.add(format!("{}type {name} {}", comment(source, id), struct_of(&rows)));
    if def.role == Role::Error {
        let body = format!("return {}", quote(&def.decl.wire_name));
        source.add(function("", &format!("(*{name}) Error() string"), &body));
    }
    if source.module.secretive.contains(&id) {
        printers(source, id, &name);
    }
}

fn struct_of(rows: &[Row]) -> String {
    if rows.is_empty() { "struct{}".to_owned() } else { format!("struct {{\n{}}}", aligned(rows)) }
}

fn fields(source: &Source<'_>, record: &Record, is_in_error: bool) -> Vec<Row> {
    let row = |field: &Field| {
        let (rest, note) = holder(source, field)?;
        let comment = comments::describe("", &field.decl, note.as_slice());
        Some(Row { comment, name: names::field(&field.decl.name, is_in_error), rest })
    };
    record.fields.iter().filter_map(row).collect()
}

/// The Go type of a field that is stored, and what that leaves unsaid.
pub(super) fn holder(source: &Source<'_>, field: &Field) -> Option<(String, Option<String>)> {
    let (schema, ty) = (source.schema, &field.ty);
    if let Some(value) = source.constant(ty) {
        let note = format!("If it is true, the field is there, as {value}.");
        let note = (value != Value::Bool(true)).then_some(note);
        return (field.presence == Presence::Optional).then(|| ("bool".to_owned(), note));
    }
    let base = &schema.resolve(ty).kind;
    let note = match field.presence {
        Presence::Required => return Some((source.go_type(ty), None)),
        Presence::Optional => None,
        Presence::Default(id) if is_zero(base, &schema[id]) => {
            return Some((source.go_type(ty), None));
        }
        Presence::Default(_) if source.module.holds_secret(ty) => {
            Some("It has a default.".to_owned())
        }
        Presence::Default(id) => Some(format!("The default is {}.", schema[id])),
    };
    let holder = match base {
        TypeKind::Nullable(inner) => {
            format!("{}.Nullable[{}]", source.import("seamwire"), source.go_type(inner))
        }
        _ => source.with_nil(ty),
    };
    Some((holder, note))
}

/// A field whose default is Go's zero value needs no way to be left out.
fn is_zero(kind: &TypeKind, default: &Value) -> bool {
    match (kind, default) {
        (TypeKind::Bool, Value::Bool(flag)) => !flag,
        (TypeKind::Int(_) | TypeKind::Float(_), Value::Int(whole)) => *whole == 0,
        (TypeKind::Float(_), Value::Float(real)) => real.to_bits() == 0,
        (TypeKind::String, Value::Text(text)) => text.is_empty(),
        _ => false,
    }
}

fn enumeration(source: &mut Source<'_>, id: TypeId, choice: &Choice) {
    let name = source.name(id);
    let is_numeric = choice.variants.iter().any(|variant| variant.number.is_some());
    let base = if is_numeric { "int32" } else { "string" };
    source.add(format!("{}type {name} {base}", comment(source, id)));
    let row = |Variant { decl, number, .. }: &Variant| {
        let value = number.map_or_else(|| quote(&decl.wire_name), |number| number.to_string());
        Row {
            comment: comments::describe("", decl, &[]),
            name: names::variant(&name, &decl.name),
            rest: format!("{name} = {value}"),
        }
    };
    let rows: Vec<_> = choice.variants.iter().map(row).collect();
    source.add(format!("const (\n{})", aligned(&rows)));
}

fn union(source: &mut Source<'_>, id: TypeId, choice: &Choice) {
    let name = source.name(id);
    source.add(format!("{}type {name} interface {{\n\tis{name}()\n}}", comment(source, id)));
    let value = |rest| vec![Row { comment: String::new(), name: "Value".to_owned(), rest }];
    let declare = |source: &mut Source<'_>, comment: String, variant: &str, rows: &[Row]| {
        source.add(format!("{comment}type {variant} {}", struct_of(rows)));
        source.add(function("", &format!("({variant}) is{name}()"), ""));
    };
    for Variant { decl, payload, .. } in &choice.variants {
        let (rows, notes) = match payload {
            Payload::Type(ty) if source.constant(ty).is_none() => {
                (value(source.go_type(ty)), Vec::new())
            }
            Payload::Fields(record) => (fields(source, record, false), rules(record)),
            Payload::Type(_) | Payload::None => Default::default(),
        };
        let variant = names::variant(&name, &decl.name);
        declare(source, comments::describe("", decl, &notes), &variant, &rows);
        if payload.types().into_iter().any(|ty| source.module.holds_secret(ty)) {
            printers(source, id, &variant);
        }
    }
    if choice.open {
        let variant = names::unrecognized(&name);
        let summary =
            format!("{variant} is a variant that this version of the schema lacks, as it came.");
        let rows = value(source.go_type(&TypeKind::Json.into()));
        declare(source, comments::plain(&summary), &variant, &rows);
    }
}

/// The methods by which `fmt` and `slog` show `receiver`, which is the type `id` or one of its variants.
fn printers(source: &mut Source<'_>, id: TypeId, receiver: &str) {
    let (codec, slog) = (source.import("codec"), source.import("slog"));
    let shown = format!("{codec}.Show({}, v)", quote(&source.schema.type_name(id)));
    let methods = [
        ("String", "string".to_owned(), shown),
        ("GoString", "string".to_owned(), "v.String()".to_owned()),
        ("LogValue", format!("{slog}.Value"), format!("{slog}.StringValue(v.String())")),
    ];
    for (method, result, value) in methods {
        let (comment, head) = (
            format!("// {method} hides what is secret.\n"),
            format!("(v {receiver}) {method}() {result}"),
        );
        source.add(function(&comment, &head, &format!("return {value}")));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_secret_name_for_another_type_hides_it() {
        let text = "protocol p 1 { wire jsonrpc } type Slug = string \
            type Key = Slug @secret type Spare = Key union Pick { a } type Vote = Pick @secret";
        let schema = seamwire_schema::compile_text("p.seam", text).unwrap();
        let files = crate::go::generate(&schema, None).unwrap();
        let (_, types) = files.iter().find(|(path, _)| *path == "types.go").unwrap();
        for line in
            ["type Key Slug\n", "(v Key) String()", "type Spare = Key\n", "type Vote = Pick\n"]
        {
            assert!(types.contains(line), "{types} lacks {line}");
        }
    }
}
