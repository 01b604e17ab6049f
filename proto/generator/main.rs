//! Writes `proto/src/generated` from the .proto file. Run it after changing that:
//!
//!     cargo run -p knight-generator --features compiler
//!
//! The result is committed, as tonic's own is, so that no user has to build a protobuf compiler.

use std::{error::Error, fs, path::Path};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    let proto = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let descriptors = protox::compile(["knight/v1/knight.proto"], [&proto])?;

    let generated = proto.join("src/generated");
    fs::write(generated.join("knight.binpb"), descriptors.encode_to_vec())?;

    tonic_prost_build::configure()
        .out_dir(&generated)
        // Callers choose their own transport features.
        .build_transport(false)
        // Many requests can then share one large bitmap.
        .bytes(".knight.v1.Board.blocked_bitmap")
        .codec_path("crate::codec::SliceCodec")
        .compile_fds(descriptors)?;
    Ok(())
}
