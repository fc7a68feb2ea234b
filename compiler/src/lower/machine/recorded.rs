//! The process that gives external functions the values that files recorded. See [`horolog_vm::feed`].

use crate::lower::Lowering;
use crate::lower::layout::{Key, Region};
use crate::lower::values::Location;
use crate::lower::watch::Spot;
use crate::model::{Recorded, Var};
use horolog_vm::feed::kind;
use horolog_vm::op::Reg;
use horolog_vm::program::{Field, Group, Reason, Storage};
use horolog_vm::service::Service;
use horolog_vm::{Span, header, wide};

impl<'m> Lowering<'m> {
    pub fn follow_feed(&mut self) {
        let taken = self.code.variable_from(0);
        let [next, end, obstacle, time] = [(); 4].map(|()| self.code.label());
        self.code.place(next);
        let entry = self.code.service(Service::NextEntry, &[taken]);
        self.code.advance(taken, 1);
        // The columns of one function share their code.
        let functions: Vec<_> = self.model.recorded.iter().map(|recorded| (recorded, self.code.label())).collect();
        let columns = functions.iter().flat_map(|(recorded, label)| recorded.locations.iter().map(|_| *label));
        self.code.switch(entry, [end, obstacle, time].into_iter().chain(columns).collect());

        let mut first = i64::from(kind::FIRST_COLUMN);
        for (recorded, label) in functions {
            self.code.place(label);
            let details = self.code.fixed(header::DETAILS);
            let Var { head, ty, .. } = &self.model.vars[recorded.var];
            let value = self.code.load_words(details, self.is_wide(*ty));
            let column = self.code.sub(entry, first);
            let location = self.column_location(recorded, column);
            self.write(&location, value, head.span);
            self.code.jump(next);
            first += recorded.locations.len() as i64;
        }

        self.code.place(time);
        let details = self.code.fixed(header::DETAILS);
        let instant = self.code.load_words(details, self.wide_clock());
        self.spend_idly();
        self.pause_until(instant, Group::Input);
        self.code.jump(next);

        self.code.place(obstacle);
        self.stop(Span::default(), Reason::Feed, &[]);
        self.code.place(end);
    }

    /// The location of one of a function's columns.
    fn column_location(&mut self, recorded: &Recorded, column: Reg) -> Location {
        let head = &self.model.vars[recorded.var].head;
        let types = &head.family.indices;
        let mut table = Vec::new();
        for (arg, &ty) in recorded.locations.iter().flat_map(|args| args.iter().zip(types)) {
            let held = self.encode(arg, ty.into(), head.span).unwrap_or(0);
            table.extend(&wide::split(held)[..self.width(ty) as usize]);
        }
        let mut args: Vec<_> = if recorded.locations.len() == 1 {
            table.into_iter().map(|word| self.code.constant(word)).collect()
        } else {
            let stride = types.iter().map(|&ty| self.width(ty)).sum();
            let field = self.field(Key::Columns(recorded.var), Region::Constants, &[], table.len() as u32);
            self.program.data.push((field.base, table));
            let row = self.address(Field { stride, ..field }, column);
            (0..stride).map(|word| self.code.load(row.plus(word))).collect()
        };
        let mut instance = None;
        if let Storage::Dense(_) = self.program.variables[recorded.var].storage {
            // The caller has checked them, but the safety of memory should not rest on that.
            args = args.iter().zip(types).map(|(&arg, &ty)| self.within(arg, ty, head.span)).collect();
            instance = Some(self.instance_of(types, &args));
        }
        Location { variable: recorded.var, spot: Spot { instance, args: Some(args) } }
    }
}
