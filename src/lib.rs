//! A simulator and checker for real-time systems.
