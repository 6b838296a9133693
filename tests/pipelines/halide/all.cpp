// One translation unit, since nearly all the compile time goes to Halide.h.

#include "Halide.h"

using namespace Halide;

namespace {

Var x("x"), y("y"), c("c");

#include "arguments.inc"
#include "faults.inc"
#include "images.inc"
#include "stages.inc"
#include "threads.inc"

// It uses `probe`.
#include "limits.inc"

}  // namespace

HALIDE_REGISTER_GENERATOR(AnyLayout, any_layout)
HALIDE_REGISTER_GENERATOR(AtomicTuple, atomic_tuple)
HALIDE_REGISTER_GENERATOR(AwkwardStage, awkward_stage)
HALIDE_REGISTER_GENERATOR(BigIntermediate, big_intermediate)
HALIDE_REGISTER_GENERATOR(Blur, blur)
HALIDE_REGISTER_GENERATOR(Brighten, brighten)
HALIDE_REGISTER_GENERATOR(ClampedBlur, clamped_blur)
HALIDE_REGISTER_GENERATOR(EveryType, every_type)
HALIDE_REGISTER_GENERATOR(FailsRows, fails_rows)
HALIDE_REGISTER_GENERATOR(Fault, fault)
HALIDE_REGISTER_GENERATOR(HalfFloats, half_floats)
HALIDE_REGISTER_GENERATOR(Interleaved, interleaved)
HALIDE_REGISTER_GENERATOR(MemoRows, memo_rows)
HALIDE_REGISTER_GENERATOR(MemoTable, memo_table)
HALIDE_REGISTER_GENERATOR(Memoized, memoized)
HALIDE_REGISTER_GENERATOR(Mirrored, mirrored)
HALIDE_REGISTER_GENERATOR(Prints, prints)
HALIDE_REGISTER_GENERATOR(ProbedAsync, probed_async)
HALIDE_REGISTER_GENERATOR(ProbedNest, probed_nest)
HALIDE_REGISTER_GENERATOR(ProbedRows, probed_rows)
HALIDE_REGISTER_GENERATOR(ScheduledStage, scheduled_stage)
HALIDE_REGISTER_GENERATOR(ScratchRows, scratch_rows)
HALIDE_REGISTER_GENERATOR(Shapes, shapes)
HALIDE_REGISTER_GENERATOR(Shifted, shifted)
HALIDE_REGISTER_GENERATOR(SparseUpdate, sparse_update)
HALIDE_REGISTER_GENERATOR(StackRows, stack_rows)
HALIDE_REGISTER_GENERATOR(StageBesideRamp, stage_beside_ramp)
HALIDE_REGISTER_GENERATOR(Staged, staged)
HALIDE_REGISTER_GENERATOR(TakesHandle, takes_handle)
HALIDE_REGISTER_GENERATOR(Total, total)
HALIDE_REGISTER_GENERATOR(TwoTables, two_tables)
