//! prost, on plain slices.
//!
//! tonic's own codec has prost read and write each value through the stream's shared buffer. For
//! a route or the columns of a batch that costs several times as much as the values themselves.

use std::marker::PhantomData;

use prost::{
    Message,
    bytes::{Buf, BufMut},
};
use tonic::{
    Status,
    codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
};

/// A message of up to this length is encoded with no allocation of its own.
const SCRATCH_BYTES: usize = 1024;

/// Writes messages of type `Out`, and reads those of type `In`.
#[derive(Default)]
pub struct SliceCodec<Out, In>(PhantomData<(Out, In)>);

pub struct SliceEncoder<Out> {
    scratch: Box<[u8; SCRATCH_BYTES]>,
    messages: PhantomData<Out>,
}

impl<Out, In> Codec for SliceCodec<Out, In>
where
    Out: Message + 'static,
    In: Message + Default + 'static,
{
    type Encode = Out;
    type Decode = In;
    type Encoder = SliceEncoder<Out>;
    type Decoder = Self;

    fn encoder(&mut self) -> SliceEncoder<Out> {
        SliceEncoder { scratch: Box::new([0; SCRATCH_BYTES]), messages: PhantomData }
    }

    fn decoder(&mut self) -> Self {
        Self(PhantomData)
    }
}

impl<Out: Message> Encoder for SliceEncoder<Out> {
    type Item = Out;
    type Error = Status;

    fn encode(&mut self, message: Out, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        // prost measures a message before it writes any of it, which takes long for a route. Trying
        // the scratch buffer first saves measuring it here too.
        let mut unused = &mut self.scratch[..];
        let encoded = match message.encode(&mut unused) {
            Ok(()) => {
                let length = SCRATCH_BYTES - unused.len();
                buffer.put_slice(&self.scratch[..length]);
                Ok(())
            }
            Err(too_long) => {
                let mut long = vec![0; too_long.required_capacity()];
                message.encode(&mut &mut long[..]).map(|()| buffer.put_slice(&long))
            }
        };
        encoded.map_err(|error| Status::internal(error.to_string()))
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
