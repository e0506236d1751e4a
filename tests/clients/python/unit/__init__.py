"""What the shared cases leave out: awkward schemas, timers, and peers that misbehave."""
