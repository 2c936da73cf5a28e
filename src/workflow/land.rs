//! Lands the commits of existing branches through the queue, with no model.
