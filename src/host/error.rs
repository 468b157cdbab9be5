use std::fmt;

/// Why a host cannot be worked on any further.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostError {
    /// No shell could be opened.
    Unreachable(String),
    /// The shell was open and is gone.
    Lost(String),
    /// The host has stopped answering, and may not have noticed.
    Silent,
    /// Another run holds the host; the text names it.
    Locked(String),
    /// The host answered, but not as a usable host does.
    Unusable(String),
    /// Ctrl-C came before the login was done.
    Interrupted,
}

impl fmt::Display for HostError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable(cause) | Self::Unusable(cause) => f.write_str(cause),
            Self::Lost(cause) if cause.is_empty() => f.write_str("the connection was lost"),
            Self::Lost(cause) => write!(f, "the connection was lost: {cause}"),
            Self::Silent => f.write_str("the connection was lost: the host stopped answering"),
            Self::Interrupted => f.write_str("the run was interrupted"),
            Self::Locked(holder) => write!(f, "another apply holds this host: {holder}"),
        }
    }
}

impl std::error::Error for HostError {}
