//! Compiles bytecode to machine code with Cranelift.
