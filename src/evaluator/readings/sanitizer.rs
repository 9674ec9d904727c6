//! Built-ins that come from compute-sanitizer, which runs each case in a process of its own.

use crate::evaluator::evidence::{Finding, Findings};
use crate::evaluator::{CellScope, Evaluated};
use crate::expr::value::Value;
use crate::spec::SanitizerTool;

/// Without padding, memcheck misses an overrun that lands in the next allocation.
const DEFAULT_PADDING: u64 = 4096;
const MAX_PADDING: u64 = 1 << 20;

impl CellScope<'_, '_> {
    /// Runs this case under a sanitizer tool, or returns the cached findings. Returns `None` in a
    /// dry run.
    pub fn findings(&mut self, check: SanitizerTool) -> Evaluated<Option<Findings>> {
        self.table.plan.checks.insert(check);
        let padding = match self.definition("memcheck_padding") {
            Some(_) => self.integer_variable("memcheck_padding", MAX_PADDING)?.into(),
            None => DEFAULT_PADDING,
        };
        let key = (self.workload_key()?, check, padding);
        if let Some(known) = self.table.cache.findings.get(&key) {
            return Ok(Some(known.clone()));
        }
        let workload = self.workload()?;
        let found = self.table.use_instruments(self.case, |instruments| {
            instruments.observers()?.sanitize(&workload, check, padding)
        })?;
        if let Some(findings) = &found {
            self.table.cache.case_on_gpu = None;
            let row = self.table.row_id(self.case.row);
            self.table.log_line(|_| format!("{row}: ran under {}", check.name()));
            self.table.cache.findings.insert(key, findings.clone());
        }
        Ok(found)
    }

    pub fn sanitizer_verdict(&mut self, check: SanitizerTool) -> Evaluated<Value> {
        let Some(findings) = self.findings(check)? else { return Ok(Value::None) };
        Ok(findings.first.map_or("clean".into(), |first| Value::Text(first.kind)))
    }

    pub fn sanitizer_count(&mut self, check: SanitizerTool) -> Evaluated<Value> {
        Ok(self.findings(check)?.map_or(Value::None, |findings| findings.count.into()))
    }

    pub fn sanitizer_line(&mut self, check: SanitizerTool) -> Evaluated<Value> {
        Ok(self
            .findings(check)?
            .and_then(|findings| findings.first?.location)
            .map_or(Value::None, Value::Text))
    }

    /// The thread or block index of the first finding: `x` alone if `y` and `z` are 0, and
    /// otherwise `(x, y, z)`.
    pub fn sanitizer_index(
        &mut self,
        check: SanitizerTool,
        pick: fn(&Finding) -> Option<[u32; 3]>,
    ) -> Evaluated<Value> {
        Ok(match self.findings(check)?.and_then(|findings| pick(&findings.first?)) {
            None => Value::None,
            Some([x, 0, 0]) => u64::from(x).into(),
            Some([x, y, z]) => Value::Text(format!("({x}, {y}, {z})")),
        })
    }
}
