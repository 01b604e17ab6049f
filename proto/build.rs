//! Compiles the API with protox, so that a build needs no `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

const PROTO: &str = "knight/v1/knight.proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={PROTO}");
    let descriptors = protox::compile([PROTO], ["."])?;

    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    fs::write(out_dir.join("knight.binpb"), descriptors.encode_to_vec())?;

    tonic_prost_build::configure()
        // Callers choose their own transport features.
        .build_transport(false)
        // Many requests can then share one large bitmap.
        .bytes(".knight.v1.Board.blocked_bitmap")
        .codec_path("crate::codec::SliceCodec")
        .compile_fds(descriptors)?;
    Ok(())
}
