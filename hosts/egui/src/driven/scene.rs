//! A finished pass as the engine's scene. AccessKit says what each widget is, and egui where it lies.

use std::collections::HashMap;

use eframe::egui::accesskit::{self, NodeId, Role, Toggled, TreeUpdate};
use eframe::egui::{self, AreaState, Context, LayerId, Order, ViewportId, WidgetRect};
use seamwire_drive::host::{Band, Layer, Node, Point, Rect, Region, Scene};

use crate::mark::Notes;

/// A widget in the window's coordinates.
struct Placed {
    widget: WidgetRect,
    layer: Layer,
    is_blocked: bool,
}

pub(super) fn gather(context: &Context, update: Option<&TreeUpdate>) -> Scene {
    let mut scene = Scene::default();
    let window = rect(context.viewport_rect());
    let placed = place_widgets(context, &mut scene.regions);
    scene.size = window.max;
    scene.focused = context.memory(|memory| memory.focused()).map(node_id);
    scene.captured = captured(context);

    let Some((update, info)) = update.and_then(|update| Some((update, update.tree.as_ref()?)))
    else {
        return scene;
    };
    let mut notes =
        context.with_plugin(|notes: &mut Notes| std::mem::take(&mut notes.0)).unwrap_or_default();
    let mut described: HashMap<_, _> = update.nodes.iter().map(|(id, node)| (*id, node)).collect();
    let labels = described.clone();
    let mut next = vec![(info.root, 0)];
    while let Some((id, depth)) = next.pop() {
        // Taking it out means that a node that is its own ancestor comes only once.
        let Some(source) = described.remove(&id).filter(|node| node.role() != Role::TextRun) else {
            continue;
        };
        let mut node = describe(source, &labels);
        (node.id, node.depth) = (id.0, depth);
        match placed.get(&id.0) {
            Some(placed) => locate(&mut node, placed),
            None => node.bounds = (depth == 0).then_some(window),
        }
        if let Some(note) = notes.remove(&id.0) {
            node.test_id = if note.test_id.is_empty() { node.test_id } else { note.test_id };
            (node.key, node.exports) = (note.key, note.exports);
        }
        scene.nodes.push(node);
        next.extend(source.children().iter().rev().map(|&child| (child, depth + 1)));
    }
    scene
}

fn node_id(id: egui::Id) -> u64 {
    id.accesskit_id().0
}

fn rect(egui::Rect { min, max }: egui::Rect) -> Rect {
    Rect { min: Point { x: min.x, y: min.y }, max: Point { x: max.x, y: max.y } }
}

fn captured(context: &Context) -> Option<u64> {
    context.viewport_for(ViewportId::ROOT, |viewport| {
        let pressed = viewport.hits.click.filter(|_| viewport.input.pointer.any_down());
        viewport.interact_widgets.dragged.or(pressed.map(|widget| widget.id)).map(node_id)
    })
}

/// Also fills `regions` with what egui's own hit test looks at, in its order.
fn place_widgets(context: &Context, regions: &mut Vec<Region>) -> HashMap<u64, Placed> {
    let mut layers: Vec<(LayerId, Vec<WidgetRect>)> =
        context.viewport_for(ViewportId::ROOT, |viewport| {
            viewport
                .prev_pass
                .widgets
                .layers()
                .map(|(layer, widgets)| (*layer, widgets.to_vec()))
                .collect()
        });
    let (stack, modal) =
        context.memory(|memory| (memory.layer_ids().collect::<Vec<_>>(), memory.top_modal_layer()));
    layers.sort_by_key(|(layer, _)| {
        (layer.order, stack.iter().position(|each| each == layer), layer.id.value())
    });
    let mut placed = HashMap::new();
    for ((id, widgets), order) in layers.into_iter().zip(0..) {
        let band = match id.order {
            _ if modal == Some(id) => Band::Modal,
            Order::Background => Band::Base,
            Order::Middle => Band::Content,
            Order::Foreground => Band::Popover,
            Order::Tooltip | Order::Debug => Band::Tooltip,
        };
        let is_blocked = !context.memory(|memory| memory.is_above_modal_layer(id));
        let is_solid = id.order.allow_interaction()
            && AreaState::load(context, id.id).is_none_or(|area| area.interactable);
        let to_window = context.layer_transform_to_global(id).unwrap_or_default();
        for widget in widgets.into_iter().map(|widget| widget.transform(to_window)) {
            if is_solid && widget.interact_rect.is_positive() {
                let mut region = Region::new(node_id(widget.id), rect(widget.interact_rect), order);
                region.takes_clicks = widget.enabled && widget.sense.senses_click();
                region.takes_drags = widget.enabled && widget.sense.senses_drag();
                regions.push(region);
            }
            placed.insert(
                node_id(widget.id),
                Placed { widget, layer: Layer { band, order }, is_blocked },
            );
        }
    }
    placed
}

fn locate(node: &mut Node, Placed { widget, layer, is_blocked }: &Placed) {
    (node.bounds, node.clip) = (Some(rect(widget.rect)), Some(rect(widget.interact_rect)));
    (node.layer, node.is_blocked) = (Some(*layer), *is_blocked);
    node.is_disabled |= !widget.enabled;
    node.takes_focus = widget.sense.is_focusable();
    // A label senses presses only to select its text. One who aims at it means whatever it labels.
    node.takes_pointer = widget.sense.interactive() && node.role != "label";
    // Something to press that says nothing of itself, such as the edge of a table's column.
    if node.takes_pointer && node.kind == "egui/unknown" {
        "generic".clone_into(&mut node.role);
    }
}

fn describe(source: &accesskit::Node, all: &HashMap<NodeId, &accesskit::Node>) -> Node {
    let is_label = source.role() == Role::Label;
    let text_of = |id| {
        all.get(id).and_then(|label| {
            label.label().or(label.value().filter(|_| label.role() == Role::Label))
        })
    };
    let labelled: Vec<_> = source.labelled_by().iter().filter_map(text_of).collect();
    let labelled = labelled.join(" ");
    let names = [
        source.label(),
        Some(&*labelled),
        source.value().filter(|_| is_label),
        source.placeholder(),
    ];

    let mut node = Node::default();
    node.name =
        names.into_iter().flatten().find(|name| !name.is_empty()).unwrap_or_default().to_owned();
    (node.kind, node.role) =
        (format!("egui/{}", snake_case(source.role())), aria_role(source.role()));
    node.test_id = source.author_id().unwrap_or_default().to_owned();
    node.is_secret = source.role() == Role::PasswordInput;
    // A number is shown with a prefix, a suffix or rounding that a test should not depend on.
    let text = source
        .numeric_value()
        .map(|number| number.to_string())
        .or(source.value().map(str::to_owned));
    node.value = text.filter(|_| !is_label && !node.is_secret);
    node.is_editable = node.role == "textbox" && !source.is_read_only();
    node.is_multiline = source.role() == Role::MultilineTextInput;
    node.is_disabled = source.is_disabled();
    node.checked = source
        .toggled()
        .map(|toggled| (toggled != Toggled::Mixed).then_some(toggled == Toggled::True));
    node.expanded = source.is_expanded();
    node
}

fn snake_case(role: Role) -> String {
    let camel = if role == Role::GenericContainer { "Ui".to_owned() } else { format!("{role:?}") };
    let words = camel
        .char_indices()
        .flat_map(|(at, c)| [(at > 0 && c.is_uppercase()).then_some('_'), Some(c)]);
    words.flatten().collect::<String>().to_lowercase()
}

fn aria_role(role: Role) -> String {
    match role {
        Role::GenericContainer | Role::Unknown | Role::Pane => "group".to_owned(),
        Role::TextInput | Role::MultilineTextInput | Role::PasswordInput => "textbox".to_owned(),
        Role::RadioButton => "radio".to_owned(),
        Role::ProgressIndicator => "progressbar".to_owned(),
        Role::Splitter => "separator".to_owned(),
        Role::Image => "img".to_owned(),
        _ => format!("{role:?}").to_lowercase(),
    }
}
