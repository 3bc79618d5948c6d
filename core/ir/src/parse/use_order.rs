//! `uselistorder` directives, which give each use of a value its place in the value's list.

use support::{Result, Span};

use super::lexer::Token;
use super::{Parser, fail};
use crate::{BlockId, Use};

impl Parser<'_> {
    /// After `uselistorder`.
    pub(super) fn use_order(&mut self, start: Span) -> Result<()> {
        if self.token == Token::Word("label") {
            let block = self.label()?;
            return self.edge_order(block, start);
        }
        let value = self.typed_value()?;
        let places = self.places()?;
        let uses: Vec<Use> = self.module.uses(value).collect();
        // LLVM keeps no list for plain data, which takes in vectors and arrays of numbers.
        if self.module.as_constant(value).is_some() && uses.len() != places.len() {
            return Ok(());
        }
        self.module.reorder_uses(value, arranged(&uses, &places, self.since(start))?);
        Ok(())
    }

    /// After `uselistorder_bb`.
    pub(super) fn block_use_order(&mut self, start: Span) -> Result<()> {
        let pointer = self.module.ptr_type(0);
        let crate::Constant::BlockAddress { block, .. } = self.block_address(pointer)? else { return Ok(()) };
        self.edge_order(block, start)
    }

    fn edge_order(&mut self, block: BlockId, start: Span) -> Result<()> {
        let places = self.places()?;
        let edges: Vec<Use> = self.module.edges_to(block).collect();
        if self.module.address_of_block(block).is_some() {
            return Err(support::Error::unsupported("uselistorder for a block whose address is taken").at(start));
        }
        let mut edges = arranged(&edges, &places, self.since(start))?;
        edges.reverse();
        self.module.blocks[block].edges = edges;
        Ok(())
    }

    fn places(&mut self) -> Result<Vec<usize>> {
        self.expect(b',')?;
        let start = self.span;
        self.expect(b'{')?;
        let places: Vec<usize> = self.list(b'}', |parser| parser.integer::<u32>().map(|place| place as usize))?;
        let mut is_taken = vec![false; places.len()];
        let are_distinct =
            places.iter().all(|&place| is_taken.get_mut(place).is_some_and(|it| !std::mem::replace(it, true)));
        if !are_distinct || places.is_sorted() {
            return fail(self.since(start), "expected the numbers from 0 up, each once, in another order");
        }
        Ok(places)
    }
}

fn arranged(uses: &[Use], places: &[usize], span: Span) -> Result<Vec<Use>> {
    if uses.len() != places.len() {
        return fail(span, format!("wrong number of indexes, expected {}", uses.len()));
    }
    let mut arranged = uses.to_vec();
    for (&at, &place) in uses.iter().zip(places) {
        arranged[place] = at;
    }
    Ok(arranged)
}
