//! What the threads share while they expand states: the store, and the tables that go with its packing.

use super::cast::Cast;
use super::dependence::Dependence;
use super::findings::Ending;
use super::image::Subject;
use super::memo::Masks;
use super::packing::Packing;
use super::shortcuts::Shortcuts;
use super::store::Store;
use crate::search::crew::Crew;

pub struct Space<'a> {
    pub subject: Subject<'a>,
    pub cast: &'a Cast,
    pub store: Store,
    pub shortcuts: Shortcuts,
    pub masks: Masks,
    /// Only where partial-order reduction is wanted and sound.
    pub dependence: Option<Dependence>,
}

impl<'a> Space<'a> {
    pub fn new(subject: Subject<'a>, cast: &'a Cast, store: Store, partial_order: bool) -> Self {
        let (shortcuts, masks) =
            (Shortcuts::new(subject, cast, &store.packing), Masks::new(subject, cast, &store.packing));
        let dependence = partial_order.then(|| Dependence::of(subject, cast)).flatten();
        Self { subject, cast, store, shortcuts, masks, dependence }
    }

    pub fn repack(&mut self, packing: Packing, crew: &Crew) -> Result<(), Ending> {
        let (shortcuts, masks) =
            (Shortcuts::new(self.subject, self.cast, &packing), Masks::new(self.subject, self.cast, &packing));
        self.store.repack(packing, crew)?;
        (self.shortcuts, self.masks) = (shortcuts, masks);
        Ok(())
    }
}
