//! What passes hand to each other, by type.

use std::any::{Any, TypeId, type_name};

use rustc_hash::FxHashMap;

use crate::{Error, Result};

#[derive(Default)]
pub struct Store {
    values: FxHashMap<TypeId, Box<dyn Any>>,
}

impl Store {
    pub fn put<T: Any>(&mut self, value: T) {
        self.values.insert(TypeId::of::<T>(), Box::new(value));
    }

    /// Puts back what [`take_if_present`](Self::take_if_present) gave.
    pub fn put_if_present<T: Any>(&mut self, value: Option<T>) {
        if let Some(value) = value {
            self.put(value);
        }
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.values.get(&TypeId::of::<T>())?.downcast_ref()
    }

    pub fn get_mut<T: Any>(&mut self) -> Option<&mut T> {
        self.values.get_mut(&TypeId::of::<T>())?.downcast_mut()
    }

    /// The value of this type, made on first use.
    pub fn get_or_default<T: Any + Default>(&mut self) -> &mut T {
        let value = self.values.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        value.downcast_mut().expect("values are stored under their own type")
    }

    pub fn take_if_present<T: Any>(&mut self) -> Option<T> {
        self.values.remove(&TypeId::of::<T>())?.downcast().ok().map(|value| *value)
    }

    /// Takes an analysis that the pass requires. [`put`](Self::put) it back if the pass keeps it.
    pub fn take<T: Any>(&mut self) -> Result<T> {
        self.take_if_present().ok_or_else(missing::<T>)
    }

    /// Borrows an analysis that the pass requires.
    pub fn require<T: Any>(&mut self) -> Result<&mut T> {
        self.get_mut().ok_or_else(missing::<T>)
    }

    /// Adds the values of `other` whose types it lacks.
    pub fn fill_from(&mut self, mut other: Store) {
        other.values.extend(self.values.drain());
        *self = other;
    }

    pub fn discard<T: Any>(&mut self) {
        self.values.remove(&TypeId::of::<T>());
    }

    /// Registers the target's answers to a generic pass's questions: `cx.provide::<dyn Hooks>(&MyTarget)`.
    pub fn provide<H: ?Sized + 'static>(&mut self, hooks: &'static H) {
        self.put(hooks);
    }

    pub fn hooks<H: ?Sized + 'static>(&self) -> Result<&'static H> {
        self.get::<&'static H>().copied().ok_or_else(missing::<H>)
    }
}

fn missing<T: ?Sized>() -> Error {
    Error::unsupported(format_args!("running this pass without {}", type_name::<T>()))
}
