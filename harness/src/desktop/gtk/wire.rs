//! As much of D-Bus's message format as AT-SPI needs. The libraries for it either link to C or
//! bring dozens of crates into every user's build.

use std::io::{self, Read};

pub(super) const CALL: u8 = 1;
pub(super) const REPLY: u8 = 2;
pub(super) const ERROR: u8 = 3;

const BYTE_ORDER: u8 = if cfg!(target_endian = "little") { b'l' } else { b'B' };

/// The specification's limit.
const LARGEST: usize = 128 << 20;

/// The codes of the header's fields.
pub(super) mod field {
    pub const PATH: u8 = 1;
    pub const INTERFACE: u8 = 2;
    pub const MEMBER: u8 = 3;
    pub const ERROR_NAME: u8 = 4;
    pub const REPLY_TO: u8 = 5;
    pub const DESTINATION: u8 = 6;
    pub const SENDER: u8 = 7;
    pub const SIGNATURE: u8 = 8;
}

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Number(u32),
    Signed(i32),
    Text(&'a str),
    Path(&'a str),
    Signature(&'a str),
}

impl Value<'_> {
    pub(super) fn signature(self) -> &'static str {
        match self {
            Self::Number(_) => "u",
            Self::Signed(_) => "i",
            Self::Text(_) => "s",
            Self::Path(_) => "o",
            Self::Signature(_) => "g",
        }
    }

    fn write(self, bytes: &mut Vec<u8>) {
        match self {
            Self::Number(number) => {
                pad(bytes, 4);
                bytes.extend(number.to_ne_bytes());
            }
            Self::Signed(number) => Self::Number(number.cast_unsigned()).write(bytes),
            Self::Text(text) | Self::Path(text) => {
                Self::Number(text.len() as u32).write(bytes);
                bytes.extend(text.bytes().chain([0]));
            }
            Self::Signature(text) => {
                bytes.extend([text.len() as u8].into_iter().chain(text.bytes()).chain([0]));
            }
        }
    }
}

fn pad(bytes: &mut Vec<u8>, to: usize) {
    bytes.resize(bytes.len().next_multiple_of(to), 0);
}

pub(super) fn encode(kind: u8, serial: u32, fields: &[(u8, Value)], values: &[Value]) -> Vec<u8> {
    let (mut header, mut body) = (Vec::new(), Vec::new());
    for &(code, value) in fields {
        pad(&mut header, 8);
        header.push(code);
        Value::Signature(value.signature()).write(&mut header);
        value.write(&mut header);
    }
    values.iter().for_each(|value| value.write(&mut body));

    let mut message = vec![BYTE_ORDER, kind, 0, 1];
    for number in [body.len() as u32, serial, header.len() as u32] {
        Value::Number(number).write(&mut message);
    }
    message.extend(header);
    pad(&mut message, 8);
    message.extend(body);
    message
}

#[derive(Debug, Default)]
pub(super) struct Message {
    pub kind: u8,
    pub serial: u32,
    pub reply_to: Option<u32>,
    pub sender: String,
    pub path: String,
    pub member: String,
    pub body: Body,
}

impl Message {
    /// Every program on the bus is on this machine, and so has its byte order.
    pub(super) fn read(stream: &mut impl Read) -> io::Result<Self> {
        let mut bytes = vec![0; 16];
        stream.read_exact(&mut bytes)?;
        let number = |at: usize| u32::from_ne_bytes(bytes.as_chunks().0[at / 4]);
        let (serial, header_end) = (number(8), 16 + number(12) as usize);
        let length = header_end.next_multiple_of(8) + number(4) as usize;
        if bytes[0] != BYTE_ORDER || length > LARGEST {
            return Err(io::ErrorKind::InvalidData.into());
        }
        bytes.resize(length, 0);
        stream.read_exact(&mut bytes[16..])?;
        let message =
            Self { kind: bytes[1], serial, body: Body { bytes, at: 16 }, ..Self::default() };
        message.with_header(header_end).ok_or(io::ErrorKind::InvalidData.into())
    }

    fn with_header(mut self, end: usize) -> Option<Self> {
        let body = &mut self.body;
        while body.at < end {
            body.align(8);
            match (body.take(1)?[0], body.signature()?.as_str()) {
                (field::REPLY_TO, "u") => self.reply_to = Some(body.number()?),
                (field::SENDER, "s") => self.sender = body.text()?,
                (field::PATH, "o") => self.path = body.text()?,
                (field::MEMBER, "s") => self.member = body.text()?,
                (_, "u") => drop(body.number()?),
                (_, "s" | "o") => drop(body.text()?),
                (_, "g") => drop(body.signature()?),
                _ => return None,
            }
        }
        body.align(8);
        Some(self)
    }
}

/// Values to be read in order, by one who knows their types.
#[derive(Debug, Default)]
pub(super) struct Body {
    bytes: Vec<u8>,
    at: usize,
}

impl Body {
    fn align(&mut self, to: usize) {
        self.at = self.at.next_multiple_of(to);
    }

    fn take(&mut self, count: usize) -> Option<&[u8]> {
        self.at += count;
        self.bytes.get(self.at - count..self.at)
    }

    fn terminated(&mut self, length: usize) -> Option<String> {
        Some(String::from_utf8_lossy(&self.take(length + 1)?[..length]).into_owned())
    }

    pub(super) fn number(&mut self) -> Option<u32> {
        self.align(4);
        Some(u32::from_ne_bytes(self.take(4)?.try_into().ok()?))
    }

    pub(super) fn text(&mut self) -> Option<String> {
        let length = self.number()?;
        self.terminated(length as usize)
    }

    /// A variant's value follows its signature.
    pub(super) fn signature(&mut self) -> Option<String> {
        let length = self.take(1)?[0];
        self.terminated(length.into())
    }

    /// An array whose items each start at a multiple of `align`: 8 for structures.
    pub(super) fn list<T>(
        &mut self,
        align: usize,
        item: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let length = self.number()? as usize;
        self.align(align);
        let (end, mut items) = (self.at + length, Vec::new());
        while self.at < end {
            self.align(align);
            items.push(item(self)?);
        }
        Some(items)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn reply(sender: &str, text: &str, number: u32) -> Vec<u8> {
        let fields = [
            (field::SIGNATURE, Value::Signature("su")),
            (field::SENDER, Value::Text(sender)),
            (field::REPLY_TO, Value::Number(number)),
        ];
        encode(REPLY, 7, &fields, &[Value::Text(text), Value::Number(number)])
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_message_reads_back_as_it_was_written(sender: String, text: String, number: u32) {
            let bytes = reply(&sender, &text, number);
            let mut stream = bytes.as_slice();
            let mut read = Message::read(&mut stream).unwrap();
            prop_assert_eq!((read.serial, read.reply_to, read.sender), (7, Some(number), sender));
            prop_assert_eq!((read.body.text(), read.body.number()), (Some(text), Some(number)));
            prop_assert_eq!((read.body.number(), stream.len()), (None, 0));
        }

        #[test]
        fn a_damaged_message_causes_no_panic(at: prop::sample::Index, byte: u8) {
            let mut bytes = reply(":1.5", "Zoë", 3);
            *at.get_mut(&mut bytes) = byte;
            if let Ok(mut read) = Message::read(&mut bytes.as_slice()) {
                read.body.list(8, Body::text);
            }
        }
    }
}
