/**
 * Decides which stores are whole after a change of the topology, and how the others are filled.
 *
 * <p>With each input's offset, a task commits the stores and repartitions that the input has fed. A topology that
 * lacks one of them marks it as stopped. So a store that is new, or that another version has passed by, shows as a
 * <b>gap</b> in exactly the partitions that missed something. A task fills its gaps before it reads on.
 *
 * <p>A table behind a repartition mixes the rows of all upstream tasks, so these fill it together, in a numbered
 * <b>round</b>. Each sends all its rows and then an end mark, and puts the round on every later change. The table is
 * emptied, takes the rows of one round, and from then on ignores changes of earlier rounds, which those rows include.
 * Tasks learn of a new round from each other's committed offsets. An application that never had a gap is in round 0,
 * which is written nowhere.
 *
 * <p>A task fills upstream first, and a fill waits only for what lies upstream of it, so no topology can deadlock.
 */
@NullMarked
package io.fluxstreams.internal.lineage;

import org.jspecify.annotations.NullMarked;
