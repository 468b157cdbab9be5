//! The fields of a paragraph in apt's `.sources` files.

/// A field with the lines that continue it, or a comment.
pub struct Field<'a> {
    /// Empty for a comment.
    pub name: &'a str,
    /// As written, with its last line break.
    pub text: String,
}

impl Field<'_> {
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split_once(':').unwrap_or_default().1.split_whitespace()
    }

    /// `Signed-By` may hold the key itself in place of its path.
    pub fn is_key(&self) -> bool {
        self.text.contains("-----BEGIN PGP")
    }
}

pub fn fields(paragraph: &str) -> Vec<Field<'_>> {
    let mut fields = Vec::<Field>::new();
    for line in paragraph.lines().filter(|line| !line.trim().is_empty()) {
        let text = format!("{line}\n");
        // A comment may stand between the lines of a field.
        match fields.iter_mut().rfind(|field| !field.name.is_empty()) {
            Some(field) if line.starts_with([' ', '\t']) => field.text += &text,
            _ if line.starts_with('#') => fields.push(Field { name: "", text }),
            _ => fields.push(Field { name: line.split(':').next().unwrap_or(line).trim(), text }),
        }
    }
    fields
}
