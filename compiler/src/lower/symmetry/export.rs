//! Describes to a search how a renaming acts on the state.

use super::registers::Holding;
use crate::ir::Frames;
use crate::lower::Lowering;
use crate::lower::layout::{Key, instances};
use crate::lower::machine::SHELVED_VALUE;
use crate::model::VarId;
use crate::symmetry::SortId;
use horolog_vm::Type;
use horolog_vm::exploring::{Content, Part};
use horolog_vm::program::{ProcessKind, Storage};
use horolog_vm::symmetry::{Coding, Holder, Sort, Symmetry};
use std::collections::BTreeSet;

impl Lowering<'_> {
    pub fn describe_symmetry(&mut self, parts: &[Part], frames: &[Frames]) -> Symmetry {
        if self.sorts.types.is_empty() {
            return Symmetry::default();
        }
        let mut symmetry = Symmetry {
            sorts: Vec::new(),
            names_on_heap: self.renamings.lists_updates,
            parts: parts.iter().map(|part| self.part_coding(part)).collect(),
            processes: (0..self.plan.processes.len()).map(|process| self.process_coding(process)).collect(),
            observations: (0..self.model.observations.len()).map(|id| self.key_codings(id)).collect(),
            holders: parts.iter().enumerate().flat_map(|(at, part)| self.holders(at, part, frames)).collect(),
        };
        let kept = &self.sorts_of_families(parts, &symmetry.parts) - &self.renamings.given_up;
        if kept.is_empty() {
            return Symmetry::default();
        }
        let kept: Vec<_> = kept.into_iter().collect();
        let codings = symmetry.parts.iter_mut().chain(&mut symmetry.processes);
        let codings = codings.chain(symmetry.observations.iter_mut().flatten());
        for coding in codings.chain(symmetry.holders.iter_mut().map(|holder| &mut holder.coding)) {
            coding.digits.retain_mut(|digit| kept.binary_search(&digit.sort).map(|at| digit.sort = at).is_ok());
        }
        symmetry.holders.retain(|holder| !holder.coding.digits.is_empty());
        symmetry.sorts = kept.into_iter().map(|sort| self.describe_sort(self.sorts.types[sort])).collect();
        symmetry
    }

    /// The sorts that index something which can change.
    fn sorts_of_families(&self, parts: &[Part], codings: &[Coding]) -> BTreeSet<SortId> {
        let changes = |part: &Part| match part.content {
            Content::Until(at) | Content::Lingers(at) | Content::Frame(at) | Content::Process(at) => {
                self.program.processes[at].kind != ProcessKind::Invariant
            }
            _ => true,
        };
        let changing = parts.iter().zip(codings).filter(|(part, _)| changes(part));
        changing.flat_map(|(_, coding)| &coding.digits).map(|digit| digit.sort).collect()
    }

    fn describe_sort(&self, ty: Type) -> Sort {
        let (lo, hi) = ty.bounds().unwrap_or_default();
        let declared: Vec<_> = self.model.sorts.iter().filter(|(_, declared)| *declared == ty).collect();
        let name = match (ty, &declared[..]) {
            (Type::Enum { sort, .. }, _) => self.model.enumerations[sort as usize].name.clone(),
            (_, [(name, _)]) => name.clone(),
            _ => format!("{lo}..{hi}"),
        };
        Sort { name, size: instances(&[ty]) as u32 }
    }

    fn part_coding(&mut self, part: &Part) -> Coding {
        let model = self.model;
        match part.content {
            Content::Variable(var) => self.named_coding(&part.indices, &model.vars[var].head.indices),
            Content::Place(place) => self.named_coding(&part.indices, &model.places[place].head.indices),
            Content::Until(at) | Content::Lingers(at) | Content::Frame(at) | Content::Process(at) => {
                self.named_coding(&part.indices, &self.plan.processes[at].names.clone())
            }
            Content::Other if let Some((process, var)) = self.shelf_of(part) => {
                let names = [&self.plan.processes[process].names[..], &model.vars[var].head.indices].concat();
                self.named_coding(&part.indices, &names)
            }
            Content::Other => {
                let sorts = self.sorts.types.iter().enumerate().filter(|(_, ty)| part.indices.contains(ty));
                self.renamings.given_up.extend(sorts.map(|(sort, _)| sort));
                Coding::default()
            }
        }
    }

    /// The process and the variable whose shelf a part is.
    fn shelf_of(&self, part: &Part) -> Option<(usize, VarId)> {
        self.known.fields.keys().find_map(|key| match *key {
            Key::Shelf(process, var) if self.field_if_used(key) == Some(part.field) => Some((process, var)),
            _ => None,
        })
    }

    fn key_codings(&self, observation: usize) -> Vec<Coding> {
        let indices = self.model.observations[observation].family.indices.iter().enumerate();
        let words = indices.flat_map(|(at, ty)| std::iter::repeat_n(at, self.width(*ty) as usize));
        words.map(|at| self.value_coding(self.sorts.of_observed(observation, at))).collect()
    }

    fn holders(&mut self, position: usize, part: &Part, frames: &[Frames]) -> Vec<Holder> {
        let holder = |word, at, coding| Holder { part: position, word, at, coding };
        match part.content {
            Content::Variable(var) => {
                let sort = self.sorts.of_variable(var);
                if let Storage::Sparse(_) = self.program.variables[var].storage {
                    self.renamings.given_up.extend(sort);
                }
                vec![holder(0, None, self.value_coding(sort))]
            }
            Content::Frame(owner) => {
                let field = self.program.processes[owner].point;
                let saved = frames.iter().filter(|frames| frames.owner == owner);
                let members: Vec<_> = saved.flat_map(|frames| self.saved_members(frames)).collect();
                members
                    .into_iter()
                    .map(|(point, word, coding)| holder(word, Some((field, point..=point)), coding))
                    .collect()
            }
            Content::Other if let Some((_, var)) = self.shelf_of(part) => {
                vec![holder(SHELVED_VALUE, Some((part.field, 1..=1)), self.value_coding(self.sorts.of_variable(var)))]
            }
            _ => {
                let ports = self.renamings.ports.extract_if(.., |port| port.firing == part.field).collect::<Vec<_>>();
                let holders = ports.into_iter().map(|port| {
                    let head = &self.model.places[port.place].head;
                    let at = (self.program.processes[port.process].point, port.points);
                    holder(port.word, Some(at), self.named_coding(&head.family.indices, &head.indices))
                });
                holders.collect()
            }
        }
    }

    /// Each point and word at which a frame names members, and how.
    fn saved_members(&mut self, frames: &Frames) -> Vec<(i64, u32, Coding)> {
        let Some(registers) = self.renamings.registers.get(&frames.owner) else { return Vec::new() };
        let mut members = Vec::new();
        for (point, saved) in &frames.saved {
            for (word, register) in (0..).zip(saved) {
                match registers.get(*register) {
                    Some(Holding::Coded(coding)) if !frames.unwritten.contains(register) => {
                        members.push((*point, word, coding.clone()));
                    }
                    holding => self.renamings.given_up.extend(holding.into_iter().flat_map(Holding::sorts)),
                }
            }
        }
        members
    }
}
