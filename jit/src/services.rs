//! The services, as functions that machine code can call.
//!
//! Each takes the machine and then its own arguments. One that `Grows` also takes, last, where to put the address of
//! memory, which is null if memory is exhausted. A panic cannot unwind through machine code, so it aborts.

use horolog_vm::Machine;
use horolog_vm::service::Service;
use std::mem::MaybeUninit;

macro_rules! wrapper {
    (Grows $method:ident($($argument:ident),*)) => {{
        extern "C" fn $method(machine: &mut Machine, $($argument: i64,)* memory: &mut MaybeUninit<*mut i64>) -> i64 {
            let result = machine.$method($($argument),*);
            memory.write(if machine.exhausted() { std::ptr::null_mut() } else { machine.memory.as_mut_ptr() });
            result
        }
        $method as *const u8
    }};
    ($effect:ident $method:ident($($argument:ident),*)) => {{
        extern "C" fn $method(machine: &mut Machine, $($argument: i64),*) -> i64 {
            machine.$method($($argument),*)
        }
        $method as *const u8
    }};
}

macro_rules! define_addresses {
    ($($(#[$doc:meta])* $name:ident $method:ident($($argument:ident),*) $effect:ident)*) => {
        pub fn address(service: Service) -> *const u8 {
            match service {
                $(Service::$name => wrapper!($effect $method($($argument),*)),)*
            }
        }
    };
}

horolog_vm::for_each_service!(define_addresses);
