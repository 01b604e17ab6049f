//! From bytes to text: UTF-8 or UTF-16, with or without a byte order mark.

use std::io::{self, Read};

use encoding_rs::{Decoder, DecoderResult, UTF_8, UTF_16BE, UTF_16LE};

/// One read becomes one batch, so this also sets the size of requests.
const READ_BYTES: usize = 64 * 1024;

pub struct Text<R> {
    source: R,
    bytes: Vec<u8>,
    /// `None` until the first two bytes have told the encoding.
    decoder: Option<Decoder>,
    piece: String,
    has_ended: bool,
}

impl<R: Read> Text<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            bytes: vec![0; READ_BYTES],
            decoder: None,
            piece: String::new(),
            has_ended: false,
        }
    }

    /// Whatever has arrived, or `None` at the end. A byte order mark stays in, as a space.
    pub fn next_piece(&mut self) -> io::Result<Option<&str>> {
        if self.has_ended {
            return Ok(None);
        }
        let mut filled = self.read_at(0)?;
        if self.decoder.is_none() && filled == 1 {
            filled += self.read_at(1)?;
        }
        let mut bytes = &self.bytes[..filled];
        let decoder = self.decoder.get_or_insert_with(|| decoder_for(bytes));

        self.piece.clear();
        loop {
            self.piece.reserve(2 * bytes.len() + 8);
            let (result, read) = decoder.decode_to_string_without_replacement(
                bytes,
                &mut self.piece,
                self.has_ended,
            );
            let last_read = bytes[..read].last();
            bytes = &bytes[read..];
            match result {
                DecoderResult::InputEmpty => return Ok(Some(&self.piece)),
                DecoderResult::OutputFull => {}
                // Windows code pages spell the non-breaking space A0, and the ideographic A1 A1.
                DecoderResult::Malformed(1, _) if matches!(last_read, Some(0xa0 | 0xa1)) => {
                    self.piece.push(' ');
                }
                // Anything else in such an encoding is fit only for a title or a comment.
                DecoderResult::Malformed(..) => self.piece.push(char::REPLACEMENT_CHARACTER),
            }
        }
    }

    fn read_at(&mut self, offset: usize) -> io::Result<usize> {
        loop {
            match self.source.read(&mut self.bytes[offset..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => return read.inspect(|&read| self.has_ended = read == 0),
            }
        }
    }
}

fn decoder_for(start: &[u8]) -> Decoder {
    let encoding = match start {
        [0xff, 0xfe, ..] | [1..=0xff, 0, ..] => UTF_16LE,
        [0xfe, 0xff, ..] | [0, 1..=0xff, ..] => UTF_16BE,
        _ => UTF_8,
    };
    encoding.new_decoder_without_bom_handling()
}
