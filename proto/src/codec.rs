//! tonic-prost's codec, with a decoder that reads from a plain slice.
//!
//! tonic-prost's own decoder reads each value through the stream's shared buffer, and a batch has
//! five values for each case. Reading them from a slice saves a fifth of the server's CPU time on
//! judge input. Encoding to a slice saves nothing that a benchmark shows.

use std::marker::PhantomData;

use prost::{Message, bytes::Buf};
use tonic::{
    Status,
    codec::{BufferSettings, Codec, DecodeBuf, Decoder},
};
use tonic_prost::ProstEncoder;

/// Writes messages of type `Out`, and reads those of type `In`.
#[derive(Default)]
pub struct SliceCodec<Out, In>(PhantomData<(Out, In)>);

impl<Out, In> Codec for SliceCodec<Out, In>
where
    Out: Message + 'static,
    In: Message + Default + 'static,
{
    type Encode = Out;
    type Decode = In;
    type Encoder = ProstEncoder<Out>;
    type Decoder = Self;

    fn encoder(&mut self) -> ProstEncoder<Out> {
        ProstEncoder::new(BufferSettings::default())
    }

    fn decoder(&mut self) -> Self {
        Self(PhantomData)
    }
}

impl<Out, In: Message + Default> Decoder for SliceCodec<Out, In> {
    type Item = In;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<In>, Status> {
        let (bytes, length) = (buffer.chunk(), buffer.remaining());
        // tonic keeps a message in one piece, though it does not promise to.
        let decoded =
            if bytes.len() == length { In::decode(bytes) } else { In::decode(&mut *buffer) };
        buffer.advance(buffer.remaining());
        decoded.map(Some).map_err(|error| Status::internal(error.to_string()))
    }
}
