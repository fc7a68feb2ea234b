//! Lends a film to a machine, while the caller keeps it too.

use super::Film;
use crate::compiled::lock;
use crate::hooks::{Initial, Record, Recorder};
use horolog_vm::remark::Remark;
use std::sync::{Arc, Mutex};

pub struct Camera {
    film: Arc<Mutex<Film>>,
    /// Spares the rest of a long run the lock.
    is_off: bool,
}

impl Camera {
    pub fn recorder(film: &Arc<Mutex<Film>>) -> Box<dyn Recorder> {
        Box::new(Self { film: film.clone(), is_off: false })
    }

    fn shoot<T>(&mut self, tell: impl FnOnce(&mut Film) -> T) {
        if !self.is_off {
            let mut film = lock(&self.film);
            self.is_off = film.frames.is_closed();
            if !self.is_off {
                tell(&mut film);
            }
        }
    }
}

impl Recorder for Camera {
    fn begin(&mut self, initial: Initial<'_>) {
        self.shoot(|film| film.begin(initial));
    }

    fn record(&mut self, record: Record<'_>) {
        self.shoot(|film| film.record(record));
    }

    fn remark(&mut self, remark: Remark<'_>) {
        self.shoot(|film| film.remark(remark));
    }
}
