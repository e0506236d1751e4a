use serde_json::json;

use super::toolkit::Toolkit;
use super::{button, millisecond, virtual_mode};
use crate::Surface;

#[tokio::test(start_paused = true)]
async fn frames_are_observed_from_the_first_client_on() {
    let kit = &mut Toolkit::start(Surface::new(), false);
    kit.until(|kit| !kit.cues.is_empty()).await;
    kit.buttons = 3;
    kit.frame();
    let mut client = kit.connect().await;
    let tree = client.call(kit, "tree.dump", json!({})).await;
    assert_eq!(tree["nodes"].as_array().unwrap().len(), 4);
    drop(client);
    kit.frame();
    let observed = Vec::from_iter(kit.cues.iter().map(|cue| cue.is_observed));
    assert_eq!(observed, [false, false, true, true]);
}

#[tokio::test(start_paused = true)]
async fn the_first_client_of_a_hidden_window_is_let_in() {
    let kit = &mut Toolkit::start(Surface::new(), false);
    kit.until(|kit| !kit.cues.is_empty()).await;
    kit.is_hidden = true;
    let mut client = kit.connect().await;
    assert_eq!(client.call(kit, "facet.query", button()).await["code"], "locator.unresolved");
    kit.is_hidden = false;
    client.run(kit, "time.mode", virtual_mode()).await;
    client.run(kit, "time.advance", millisecond()).await;
    assert_eq!(client.call(kit, "facet.query", button()).await["testid"], "b2");
}
