//! Lets a file in an old encoding, such as Latin-1, be edited as text and keep its other bytes.

/// Each byte that is not UTF-8 stands as a character at the very end of the private use planes.
const FIRST_STAND_IN: u32 = 0x10_FF00;

fn stands_for(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(FIRST_STAND_IN)?).ok()
}

/// `None` if the bytes hold one of those characters themselves.
pub(super) fn decode(bytes: &[u8]) -> Option<String> {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += Some(chunk.valid()).filter(|valid| valid.chars().all(|character| stands_for(character).is_none()))?;
        text.extend(chunk.invalid().iter().filter_map(|byte| char::from_u32(FIRST_STAND_IN + u32::from(*byte))));
    }
    Some(text)
}

pub(super) fn encode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match stands_for(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_as_they_were() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..1000 {
            let bytes: Vec<u8> = (0..40).map(|_| random.u8(..)).collect();
            assert_eq!(encode(&decode(&bytes).unwrap()), bytes);
        }
        assert_eq!(decode("\u{10FFE9}".as_bytes()), None);
    }
}
