//! Built-ins that describe a launch: its shape, its status, and its kernel's resource usage.

use crate::evaluator::gpu::{Launch, LaunchStatus, MEMCPY, Resources};
use crate::evaluator::{CellScope, Evaluated};
use crate::expr::value::Value;
use crate::results::printed;

impl CellScope<'_, '_> {
    pub fn kernel_names(&mut self) -> Evaluated<Value> {
        let names = self.for_launches(|launch| Ok(launch.kernel()?.name))?;
        Ok(Value::Text(names.join(", ")))
    }

    pub fn launch_text(&mut self) -> Evaluated<Value> {
        self.table.state(self.case).is_described = true;
        let texts = self.for_launches(|launch| Ok(launch.shaped_launch()?.to_string()))?;
        Ok(Value::Text(texts.join(", ")))
    }

    pub fn status_text(&mut self) -> Evaluated<Value> {
        self.table.state(self.case).is_status_shown = true;
        Ok(match self.status()? {
            None => Value::None,
            Some(LaunchStatus::Ok) => "ok".into(),
            Some(LaunchStatus::Refused(error) | LaunchStatus::Fault(error)) => Value::Text(error),
        })
    }

    pub fn printed_lines(&mut self) -> Evaluated<Value> {
        self.status()?;
        let Some(result) = &self.table.state(self.case).result else { return Ok(Value::None) };
        Ok((printed::lines(&result.printed).len() as u64).into())
    }

    /// The total blocks, threads or warps of all launches. `in_block` returns the count for one
    /// block.
    pub fn launch_total(
        &mut self,
        in_block: fn(&mut CellScope) -> Evaluated<Option<i128>>,
    ) -> Evaluated<Value> {
        self.table.state(self.case).is_described = true;
        let counts = self.for_launches(|launch| {
            if launch.kernel()?.name == MEMCPY {
                return Ok(None);
            }
            let (each, grid) = (in_block(launch)?, launch.shape("grid")?);
            Ok(grid.zip(each).and_then(|(grid, each)| volume(grid).checked_mul(each)))
        })?;
        let total = counts.into_iter().try_fold(0i128, |total, count| total.checked_add(count?));
        Ok(total.and_then(Value::checked_integer).unwrap_or(Value::None))
    }

    pub fn threads_in_block(&mut self) -> Evaluated<Option<i128>> {
        Ok(self.shape("block")?.map(volume))
    }

    pub fn warps_in_block(&mut self) -> Evaluated<Option<i128>> {
        let warp_size = self.property("warp_size").as_integer();
        Ok(self.shape("block")?.zip(warp_size).map(|(block, size)| warps(block, size)))
    }

    /// A resource of the first kernel that does not depend on the launch configuration.
    pub fn kernel_resource(&mut self, pick: fn(Resources) -> u64) -> Evaluated<Value> {
        let launches = self.for_launches(|scope| {
            let mut launch = Launch::default();
            launch.call.kernel = scope.kernel()?.name;
            Ok(launch)
        })?;
        let found = self.resources_of_first(launches)?;
        Ok(found.map_or(Value::None, |(_, resources)| pick(resources).into()))
    }

    pub fn blocks_per_sm(&mut self) -> Evaluated<Value> {
        let launches = self.for_launches(|launch| launch.block_launch())?;
        let found = self.resources_of_first(launches)?;
        Ok(found.map_or(Value::None, |(_, resources)| resources.blocks_per_sm.into()))
    }

    /// The first kernel's theoretical occupancy, as a percentage.
    pub fn occupancy(&mut self) -> Evaluated<Value> {
        let launches = self.for_launches(|launch| launch.block_launch())?;
        let (Some((launch, resources)), Some(warp_size), Some(max_threads)) = (
            self.resources_of_first(launches)?,
            self.property("warp_size").as_integer(),
            self.property("max_threads_per_sm").number(),
        ) else {
            return Ok(Value::None);
        };
        let lanes_in_block = (warps(launch.block, warp_size) * warp_size) as f64;
        Ok(Value::Real(100.0 * resources.blocks_per_sm as f64 * lanes_in_block / max_threads))
    }

    fn resources_of_first(
        &mut self,
        launches: Vec<Launch>,
    ) -> Evaluated<Option<(Launch, Resources)>> {
        let Some(launch) = launches.into_iter().find(|launch| launch.call.kernel != MEMCPY) else {
            return Ok(None);
        };
        let resources = self.table.with_gpu(self.case, |gpu| gpu.resources(&launch))?;
        Ok(resources.map(|resources| (launch, resources)))
    }
}

fn volume(shape: [u32; 3]) -> i128 {
    shape.into_iter().map(i128::from).product()
}

fn warps(block: [u32; 3], warp_size: i128) -> i128 {
    (volume(block) + warp_size - 1) / warp_size.max(1)
}
