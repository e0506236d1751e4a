;; A component round a few lines of a test's own. `programs.rs` fills in the words in braces.
(component
  (import "wasi:io/error@0.2.0" (instance $errors (export "error" (type (sub resource)))))
  (alias export $errors "error" (type $error))
  (import "wasi:io/streams@0.2.0" (instance $streams
    (export "output-stream" (type $stream (sub resource)))
    (export "error" (type $cause (eq $error)))
    (type $cases (variant (case "last-operation-failed" (own $cause)) (case "closed")))
    (export "stream-error" (type $failure (eq $cases)))
    (export "[method]output-stream.blocking-write-and-flush"
      (func (param "self" (borrow $stream)) (param "contents" (list u8)) (result (result (error $failure)))))))
  (alias export $streams "output-stream" (type $output))
  (import "wasi:cli/stdout@0.2.0" (instance $stdout
    (export "output-stream" (type $stream (eq $output)))
    (export "get-stdout" (func (result (own $stream))))))
  (import "wasi:cli/stderr@0.2.0" (instance $stderr
    (export "output-stream" (type $stream (eq $output)))
    (export "get-stderr" (func (result (own $stream))))))
  (import "wasi:cli/exit@0.2.0" (instance $exit (export "exit" (func (param "status" (result))))))
  (import "wasi:io/poll@0.2.0" (instance $poll
    (export "pollable" (type $pollable (sub resource)))
    (export "[method]pollable.block" (func (param "self" (borrow $pollable))))))
  (alias export $poll "pollable" (type $waitable))
  (import "wasi:clocks/monotonic-clock@0.2.0" (instance $clock
    (export "pollable" (type $pollable (eq $waitable)))
    (export "subscribe-duration" (func (param "when" u64) (result (own $pollable))))))
  (import "wasi:filesystem/types@0.2.0" (instance $files
    (export "descriptor" (type $file (sub resource)))
    (type $codes (enum "access" "would-block" "already" "bad-descriptor" "busy" "deadlock" "quota" "exist"
      "file-too-large" "illegal-byte-sequence" "in-progress" "interrupted" "invalid" "io" "is-directory" "loop"
      "too-many-links" "message-size" "name-too-long" "no-device" "no-entry" "no-lock" "insufficient-memory"
      "insufficient-space" "not-directory" "not-empty" "not-recoverable" "unsupported" "no-tty" "no-such-device"
      "overflow" "not-permitted" "pipe" "read-only" "invalid-seek" "text-file-busy" "cross-device"))
    (export "error-code" (type $code (eq $codes)))
    (type $path-bits (flags "symlink-follow"))
    (export "path-flags" (type $path-flags (eq $path-bits)))
    (type $open-bits (flags "create" "directory" "exclusive" "truncate"))
    (export "open-flags" (type $open-flags (eq $open-bits)))
    (type $use-bits (flags "read" "write" "file-integrity-sync" "data-integrity-sync" "requested-write-sync" "mutate-directory"))
    (export "descriptor-flags" (type $use-flags (eq $use-bits)))
    (export "[method]descriptor.open-at"
      (func (param "self" (borrow $file)) (param "path-flags" $path-flags) (param "path" string)
        (param "open-flags" $open-flags) (param "flags" $use-flags) (result (result (own $file) (error $code)))))))
  (alias export $files "descriptor" (type $descriptor))
  (import "wasi:filesystem/preopens@0.2.0" (instance $preopens
    (export "descriptor" (type $folder (eq $descriptor)))
    (export "get-directories" (func (result (list (tuple (own $folder) string)))))))
  (import "seamwire:platform/windows@0.1.0" (instance $windows
    (export "open" (func (param "title" string) (param "width" u32) (param "height" u32) (result (result u32 (error string)))))
    (export "present" (func (param "window" u32) (param "width" u32) (param "height" u32) (param "rgba" (list u8))
      (result (result (error string)))))
    (export "set-hidden" (func (param "window" u32) (param "hidden" bool)))))
  {IMPORT}

  ;; Results come at 0, the test's text is at 4096, and the host's lists follow from 32768.
  (core module $heap
    (memory (export "memory") 1)
    (global $free (mut i32) (i32.const 32768))
    (func (export "allocate") (param i32 i32 i32 i32) (result i32)
      (global.get $free)
      (global.set $free (i32.add (global.get $free) (i32.const 1024)))))
  (core instance $heap (instantiate $heap))
  (alias core export $heap "memory" (core memory $memory))
  (alias core export $heap "allocate" (core func $allocate))
  (core func $stdout (canon lower (func $stdout "get-stdout")))
  (core func $stderr (canon lower (func $stderr "get-stderr")))
  (core func $write (canon lower (func $streams "[method]output-stream.blocking-write-and-flush") (memory $memory)))
  (core func $exit (canon lower (func $exit "exit")))
  (core func $timer (canon lower (func $clock "subscribe-duration")))
  (core func $block (canon lower (func $poll "[method]pollable.block")))
  (core func $folders (canon lower (func $preopens "get-directories") (memory $memory) (realloc $allocate)))
  (core func $open-at (canon lower (func $files "[method]descriptor.open-at") (memory $memory)))
  (core func $open (canon lower (func $windows "open") (memory $memory) (realloc $allocate)))
  (core func $present (canon lower (func $windows "present") (memory $memory) (realloc $allocate)))
  (core func $hide (canon lower (func $windows "set-hidden")))

  (core module $program
    (import "heap" "memory" (memory 1))
    (import "host" "stdout" (func $stdout (result i32)))
    (import "host" "stderr" (func $stderr (result i32)))
    (import "host" "write" (func $write (param i32 i32 i32 i32)))
    (import "host" "exit" (func $exit (param i32)))
    (import "host" "timer" (func $timer (param i64) (result i32)))
    (import "host" "block" (func $block (param i32)))
    (import "host" "folders" (func $folders (param i32)))
    (import "host" "open-at" (func $open-at (param i32 i32 i32 i32 i32 i32 i32)))
    (import "host" "open" (func $open (param i32 i32 i32 i32 i32)))
    (import "host" "present" (func $present (param i32 i32 i32 i32 i32 i32)))
    (import "host" "hide" (func $hide (param i32 i32)))
    (data (i32.const 4096) "{TEXT}")
    (func $say (param $stream i32)
      (call $write (local.get $stream) (i32.const 4096) (i32.const {LENGTH}) (i32.const 0)))
    (func $sleep (call $block (call $timer (i64.const 3_600_000_000_000))))
    ;; Opens the text as a path in /data, following links. It gives 0 if that works.
    (func $open-file (param $create i32) (result i32)
      (call $folders (i32.const 0))
      (call $open-at (i32.load (i32.load (i32.const 0))) (i32.const 1) (i32.const 4096) (i32.const {LENGTH})
        (local.get $create) (i32.const 3) (i32.const 0))
      (i32.load8_u (i32.const 0)))
    ;; Opens a window of 2 by 1, with the text for its title.
    (func $window (result i32)
      (call $open (i32.const 4096) (i32.const {LENGTH}) (i32.const 2) (i32.const 1) (i32.const 0))
      (i32.load (i32.const 4)))
    (func (export "run") (result i32) (local $it i32) (local $count i32)
      {BODY}
      (i32.const 0))
    (func (export "trap") (result i32) unreachable))
  (core instance $program (instantiate $program
    (with "heap" (instance $heap))
    (with "host" (instance
      (export "stdout" (func $stdout)) (export "stderr" (func $stderr)) (export "write" (func $write))
      (export "exit" (func $exit)) (export "timer" (func $timer)) (export "block" (func $block))
      (export "folders" (func $folders)) (export "open-at" (func $open-at))
      (export "open" (func $open)) (export "present" (func $present)) (export "hide" (func $hide))))))

  (func $run (result (result)) (canon lift (core func $program "run")))
  (func $run-async async (result (result)) (canon lift (core func $program "run")))
  (func $trap (result (result)) (canon lift (core func $program "trap")))
  (instance $wasi2 (export "run" (func $run)))
  (instance $wasi3 (export "run" (func $run-async)))
  (instance $decoy (export "run" (func $trap)))
  {EXPORTS})
