//! Cost in dollars, and the limits on it.
