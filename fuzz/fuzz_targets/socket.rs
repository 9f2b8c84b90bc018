//! A message on the daemon's socket is refused, or reads the same when sent again.
#![no_main]

use tenter::daemon::control::{Request, Response};
use tenter::os::socket::read_message;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = read_message::<Result<Response, String>>(bytes);
    if let Ok(request) = read_message::<Request>(bytes) {
        let sent = serde_json::to_vec(&request).unwrap();
        assert_eq!(serde_json::to_vec(&read_message::<Request>(&sent[..]).unwrap()).unwrap(), sent);
    }
});
