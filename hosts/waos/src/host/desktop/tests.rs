use std::time::Duration;

use seamwire_protocols::waos::{Input, Unreached};
use tokio::time::{Instant, sleep};

use super::{Desktop, Picture};

const PATIENCE: Duration = Duration::from_secs(2);
const TAP: Input = Input::Tap { x: 0.0, y: 0.0 };

fn with_window() -> (Desktop, u32) {
    let desktop = Desktop::default();
    let window = desktop.open(String::new(), [1, 1]).unwrap();
    (desktop, window)
}

/// Taps a program that draws the number of each event that `draws_for`, a while after taking it. Returns
/// the answer, how long it took in milliseconds, and the picture then.
async fn tap(draws_for: fn(u8) -> bool) -> (bool, u128, Option<u8>) {
    let ((desktop, window), began) = (with_window(), Instant::now());
    let program = async {
        for number in 1.. {
            desktop.next(None).await;
            sleep(Duration::from_millis(100)).await;
            if draws_for(number) {
                desktop.present(window, [1, 1], vec![number; 4]).unwrap();
            }
        }
    };
    let new_picture = tokio::select! { sent = desktop.send(1, TAP, PATIENCE) => sent.unwrap(), () = program => unreachable!() };
    (
        new_picture,
        began.elapsed().as_millis(),
        desktop.pictures().remove(0).1.rgba.map(|rgba| rgba[0]),
    )
}

#[tokio::test(start_paused = true)]
async fn input_is_done_with_the_picture_that_it_leaves() {
    assert_eq!(tap(|_| true).await, (true, 200, Some(2)));
    assert_eq!(tap(|number| number == 1).await, (true, 200, Some(1)));
    assert_eq!(tap(|_| false).await, (false, 2000, None));
}

#[tokio::test(start_paused = true)]
async fn a_picture_drawn_before_the_input_was_read_does_not_count() {
    let (desktop, window) = with_window();
    let animate = async {
        loop {
            desktop.present(window, [1, 1], vec![0; 4]).unwrap();
            sleep(Duration::from_millis(16)).await;
        }
    };
    assert!(
        !tokio::select! { sent = desktop.send(1, TAP, PATIENCE) => sent.unwrap(), () = animate => unreachable!() }
    );
}

#[tokio::test(start_paused = true)]
async fn a_hidden_window_and_a_full_queue_are_answered_at_once() {
    let ((desktop, window), began) = (with_window(), Instant::now());
    desktop.set_hidden(window, true);
    for _ in 0..2048 {
        assert_eq!(desktop.send(1, TAP, PATIENCE).await, Ok(false));
    }
    desktop.set_hidden(window, false);
    assert_eq!(
        (desktop.send(1, TAP, PATIENCE).await, began.elapsed()),
        (Ok(false), Duration::ZERO)
    );
    assert!(desktop.open_files(vec!["/a".to_owned()]).is_err());
    assert!(desktop.next(Some(Duration::ZERO)).await.is_some());
    assert!(desktop.open_files(vec!["/a".to_owned()]).is_ok());
}

#[tokio::test(start_paused = true)]
async fn numbers_shift_when_a_window_closes_and_a_point_must_be_inside() {
    let (desktop, first) = with_window();
    desktop.open("second".to_owned(), [30, 20]).unwrap();
    desktop.close(first);
    let only = desktop.pictures().into_iter().map(Picture::encode).next().unwrap().unwrap();
    assert_eq!((only.window, &*only.title, only.width, only.png), (1, "second", 30, None));
    for window in [0, 2] {
        assert_eq!(
            desktop.send(window, TAP, PATIENCE).await,
            Err(Unreached::NoWindow { window, windows: 1 })
        );
    }
    for (x, y) in [(30.0, 0.0), (0.0, 20.0), (-0.1, 0.0), (f64::NAN, 0.0)] {
        let outside = Err(Unreached::OutsideWindow { width: 30, height: 20 });
        assert_eq!(
            desktop.send(1, Input::Scroll { x, y, dx: 0.0, dy: 0.0 }, PATIENCE).await,
            outside
        );
    }
    assert_eq!(
        desktop.send(1, Input::Scroll { x: 29.9, y: 0.0, dx: f64::NAN, dy: 0.0 }, PATIENCE).await,
        Ok(false)
    );
}

#[test]
fn windows_are_bounded() {
    let (desktop, window) = with_window();
    assert!(desktop.present(window, [2, 1], vec![0; 4]).unwrap_err().contains("8 bytes, not 4"));
    assert!(desktop.present(9, [1, 1], vec![0; 4]).unwrap_err().contains("not open"));
    assert!(
        desktop.open(String::new(), [0, 1]).is_err()
            && desktop.open(String::new(), [u32::MAX; 2]).is_err()
    );
    assert!(desktop.open("x".repeat(1025), [1, 1]).is_err());
    desktop.open(String::new(), [4096; 2]).unwrap();
    assert!(desktop.open(String::new(), [4096; 2]).unwrap_err().contains("in all"));
    assert_eq!((0..20).filter(|_| desktop.open(String::new(), [1, 1]).is_ok()).count(), 14);
}
