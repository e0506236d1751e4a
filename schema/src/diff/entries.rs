//! Methods, notifications, events, exports, errors and conversations.

use std::collections::BTreeSet;

use super::{Comparer, Harm, Pair, Route, Towards, pairs};
use crate::model::{
    Decl, ErrorDef, Export, GrantId, Method, Schema, Side, Type, TypeId, TypeKind, WireKind,
};

const DEPRECATE: &str = "keep it, and mark it `@deprecated(\"why\")`; to rename it in code only, give the old name in `@name`";
const ADD_ANOTHER: &str = "keep it, and add another under a new name";

/// Events, exports and the fields of errors.
const LOGGED: Route = Route {
    towards: Some(Towards::Client),
    is_always_json: true,
    is_positional: false,
    is_ambiguous: false,
    is_unique: false,
};

fn named(id: TypeId) -> Type {
    TypeKind::Named(id).into()
}

impl<'a> Comparer<'a> {
    pub(super) fn entries(&mut self) {
        let (old, new) = (self.old, self.new);
        let keyword = |method: &Method| if method.is_operation { "operation" } else { "method" };
        for pair in
            pairs(&old.methods, &new.methods, |each| (&each.decl.wire_name, each.sender.name()))
        {
            // A client that is no longer asked something loses nothing.
            let loss = Harm::wire(pair.either().sender == Side::Client).and_source();
            if let Some((place, before, after)) =
                self.kept(keyword(pair.either()), pair, |each| &each.decl, loss)
            {
                self.method(&place, before, after);
            }
        }
        for pair in pairs(&old.notifications, &new.notifications, |each| {
            (&each.decl.wire_name, each.sender.name())
        }) {
            if let Some((place, before, after)) =
                self.kept("notification", pair, |each| &each.decl, Harm::ALL)
            {
                self.grants(&place, &before.grants, &after.grants);
                let route = self.parameters(&before.decl, before.sender);
                self.ty((&place, route), &named(before.params), &named(after.params));
            }
        }
        for pair in pairs(&old.events, &new.events, |each| &each.decl.wire_name) {
            if let Some((place, before, after)) =
                self.kept("event", pair, |each| &each.decl, Harm::ALL)
            {
                self.grants(&place, &before.grants, &after.grants);
                self.ty((&place, LOGGED), &named(before.payload), &named(after.payload));
            }
        }
        for pair in pairs(&old.exports, &new.exports, |each| &each.decl.wire_name) {
            if let Some((place, before, after)) =
                self.kept("export", pair, |each| &each.decl, Harm::ALL)
            {
                self.export(&place, before, after);
            }
        }
        for pair in pairs(&old.errors, &new.errors, |each| &each.decl.wire_name) {
            if let Some((place, before, after)) =
                self.kept("error", pair, |each| &each.decl, Harm::SOURCE)
            {
                self.error(&place, before, after);
            }
        }
        self.conversations();
        self.sent_unasked();
    }

    /// Reports what is removed or added, and gives what is kept, with its place.
    fn kept<T>(
        &mut self,
        keyword: &str,
        pair: Pair<&'a T>,
        decl: fn(&T) -> &Decl,
        loss: Harm,
    ) -> Option<(String, &'a T, &'a T)> {
        let own = decl(pair.either());
        let place = format!("{keyword} {}", own.wire_name);
        match pair {
            Pair::Kept(before, after) => {
                self.decl(&place, decl(before), decl(after));
                return Some((place, before, after));
            }
            // The built-ins come and go with the wire, which has been reported.
            Pair::Removed(_) if self.old[own.layer].built_in => {}
            Pair::Added(_) if self.new[own.layer].built_in => {}
            Pair::Removed(_) => self.offer(&place, "is removed", loss, DEPRECATE),
            Pair::Added(_) => self.offer(
                &place,
                "is added",
                Harm::wire(self.old.wire.kind() == WireKind::Messages),
                "raise the protocol's number",
            ),
        }
        None
    }

    fn sent_by(&self, decl: &Decl, sender: Side) -> Route {
        let towards = Some(if sender == Side::Client { Towards::Server } else { Towards::Client });
        let is_always_json = self.old[decl.layer].built_in && self.new.extends_built_ins();
        Route { towards, is_always_json, ..Route::default() }
    }

    fn parameters(&self, decl: &Decl, sender: Side) -> Route {
        let takes_arrays =
            self.old.wire.kind() == WireKind::JsonRpc && self.old.wire.option("params").is_none();
        Route {
            is_positional: takes_arrays && sender == Side::Client,
            ..self.sent_by(decl, sender)
        }
    }

    fn method(&mut self, place: &str, old: &'a Method, new: &'a Method) {
        if old.is_operation != new.is_operation {
            let what = if new.is_operation { "is now an operation" } else { "is now a method" };
            self.offer(place, what, Harm::ALL, ADD_ANOTHER);
        }
        match (old.concurrent, new.concurrent) {
            (false, true) => self.offer(
                place,
                "no longer waits for the methods before it",
                Harm::wire(true),
                ADD_ANOTHER,
            ),
            (true, false) => {
                self.offer(place, "now waits for the methods before it", Harm::NONE, "")
            }
            _ => {}
        }
        self.grants(place, &old.grants, &new.grants);
        let throws = |schema: &'a Schema, method: &Method| -> BTreeSet<_> {
            method.throws.iter().map(|&id| &schema[id].decl.wire_name).collect()
        };
        let (before, after) = (throws(self.old, old), throws(self.new, new));
        after
            .difference(&before)
            .for_each(|error| self.offer(place, format!("now throws `{error}`"), Harm::SOURCE, ""));
        before.difference(&after).for_each(|error| {
            self.offer(place, format!("no longer throws `{error}`"), Harm::SOURCE, "")
        });

        let back = self.sent_by(
            &old.decl,
            if old.sender == Side::Client { Side::Server } else { Side::Client },
        );
        self.ty(
            (&format!("{place}, parameters"), self.parameters(&old.decl, old.sender)),
            &old.params,
            &new.params,
        );
        self.ty((&format!("{place}, result"), back), &old.result, &new.result);
        match (&old.yields, &new.yields) {
            (Some(before), Some(after)) => {
                self.ty((&format!("{place}, item"), back), before, after)
            }
            (None, Some(_)) => self.offer(place, "now yields items", Harm::ALL, ADD_ANOTHER),
            (Some(_), None) => self.offer(place, "no longer yields items", Harm::ALL, ADD_ANOTHER),
            (None, None) => {}
        }
    }

    fn grants(&mut self, place: &str, old: &[GrantId], new: &[GrantId]) {
        let names = |schema: &'a Schema, ids: &[GrantId]| -> BTreeSet<_> {
            ids.iter().map(|&id| &schema[id].wire_name).collect()
        };
        let (before, after) = (names(self.old, old), names(self.new, new));
        for grant in after.difference(&before) {
            self.offer(
                place,
                format!("now requires `{grant}`"),
                Harm::wire(true),
                "keep it, and put what needs the grant under a new name",
            );
        }
        before.difference(&after).for_each(|grant| {
            self.offer(place, format!("no longer requires `{grant}`"), Harm::NONE, "")
        });
    }

    fn export(&mut self, place: &str, old: &'a Export, new: &'a Export) {
        self.grants(place, &old.grants, &new.grants);
        if old.kind != new.kind {
            let what =
                format!("is of the kind `{}`, and was `{}`", new.kind.name(), old.kind.name());
            return self.offer(place, what, Harm::ALL, ADD_ANOTHER);
        }
        let facts = |export: &Export| {
            [
                ("class", export.class().to_owned()),
                ("label", export.label.clone()),
                ("budget", export.max_bytes.to_string()),
            ]
        };
        for ((fact, before), (_, after)) in
            facts(old).into_iter().zip(facts(new)).filter(|(before, after)| before != after)
        {
            self.offer(
                place,
                format!("has the {fact} `{after}`, and had `{before}`"),
                Harm::NONE,
                "",
            );
        }
        self.ty((place, LOGGED), &old.ty, &new.ty);
    }

    fn error(&mut self, place: &str, old: &ErrorDef, new: &ErrorDef) {
        if old.code != new.code {
            let spell = |code: Option<i32>| {
                code.map_or("no code".to_owned(), |code| format!("the code {code}"))
            };
            self.offer(
                place,
                format!("has {}, and had {}", spell(new.code), spell(old.code)),
                Harm::wire(true),
                ADD_ANOTHER,
            );
        }
        self.ty((place, LOGGED), &named(old.fields), &named(new.fields));
        let is_answer = |method: &Method| {
            method.sender == Side::Server
                && method.throws.iter().any(|&id| std::ptr::eq(&self.old[id], old))
        };
        if self.old.methods.iter().any(is_answer) {
            self.ty(
                (place, Route { towards: Some(Towards::Server), ..LOGGED }),
                &named(old.fields),
                &named(new.fields),
            );
        }
    }

    fn conversations(&mut self) {
        let (old, new) = (self.old, self.new);
        for pair in pairs(&old.conversations, &new.conversations, |each| &each.decl.wire_name) {
            let Some((place, before, after)) =
                self.kept("conversation", pair, |each| &each.decl, Harm::ALL)
            else {
                continue;
            };
            let [before, after] = [before, after].map(|each| each.replies.spell(&str::to_owned));
            if before != after {
                self.offer(
                    &place,
                    format!("has the replies `{after}`, and had `{before}`"),
                    Harm::ALL,
                    "raise the protocol's number",
                );
            }
        }
        for (sender, towards) in [(Side::Client, Towards::Server), (Side::Server, Towards::Client)]
        {
            if let (Some(before), Some(after)) =
                (old.wire.messages(sender), new.wire.messages(sender))
            {
                let place = format!("the {}'s messages", sender.name());
                self.ty(
                    (&place, Route { towards: Some(towards), ..Route::default() }),
                    &named(before),
                    &named(after),
                );
            }
        }
    }

    /// The built-in structs that a protocol may add to, and that no method names.
    fn sent_unasked(&mut self) {
        let find = |schema: &Schema, name: &str| {
            let mut built_ins =
                schema.type_defs().filter(|(_, def)| schema[def.decl.layer].built_in);
            built_ins.find(|(_, def)| def.decl.name == name).map(|(id, _)| named(id))
        };
        for name in ["Stamp", "Receipt"] {
            if let (Some(before), Some(after)) = (find(self.old, name), find(self.new, name)) {
                self.ty((name, LOGGED), &before, &after);
            }
        }
    }
}
