//! Drives widgets that know nothing of Seamwire, by role and name.

use seamwire_drive::testing::Launch;

#[test]
fn a_trip_is_booked_for_the_day_that_was_picked() {
    let app = Launch::new(env!("CARGO_BIN_EXE_planner")).virtual_time().start();
    app.by_role("button", "2027-03-01").click();
    app.get(r#"combobox value="2027""#).click();
    app.by_role("button", "2031").click();
    app.by_role("button", "17").click();
    app.by_role("button", "Save").click();
    app.by_role("button", "2031-03-17").expect_visible();

    app.by_role("button", "Book").nth(2).click();
    app.by_role("label", "Cusco on 2031-03-17").expect_visible();
    app.by_text("None yet").expect_count(4);
}

#[test]
fn a_column_is_resized_by_its_edge() {
    let app = Launch::new(env!("CARGO_BIN_EXE_planner")).virtual_time().start();
    let edge = app.get("role=generic").nth(0);
    edge.drag_to(&app.get("300,42"));
    let bounds = edge.all().remove(0).bounds.unwrap();
    assert!((bounds.min.x.midpoint(bounds.max.x) - 300.0).abs() <= 1.0, "{bounds:?}");
}
