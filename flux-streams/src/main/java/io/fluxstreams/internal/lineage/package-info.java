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
 *
 * <h2>Making a new operator fillable</h2>
 *
 * <p>{@code FillTargets.kindOf} sorts every node that has a store by its first parent. A fill runs only the operators on
 * the way to that node, and gives them ordinary records, so most need no code of their own.
 *
 * <ul>
 *   <li><b>A table without a store</b> needs only its lookup, by the key of its parents. A sweep looks up every key of
 *       the stores upstream. If it has a store that only overlays its parent, as a rate limit has, it calls {@code
 *       Node.passesLookups} and implements {@code Operator.Sweepable}.
 *   <li><b>A store that is made from a table of its own task</b> has a parent of the kind {@code materialize}. All its
 *       stores are emptied, and it is then given each row as an insertion, in the order of the keys.
 *   <li><b>A store behind a repartition of a table's changes</b> needs the kind of the operator before the repartition
 *       in {@code FillTargets.SENDING}. That operator is given the insertions. The store's operator implements {@code
 *       Operator.acceptApplied}, or the changes that a fill overtakes never reach the topics after it. Where
 *       that is not enough, {@code OvertakenChanges} has the deployment wait for a drain.
 *   <li><b>Any other store counts as made from a stream</b>, and starts from now. That is wrong for one that subtracts
 *       old rows. A stream operator that keeps nothing and has no effect goes in {@code FillTargets.PURE}, so that
 *       {@code fromStart} can pass through it.
 *   <li>Where no right result is possible, {@code Node.cannotBeSwept} or {@code FillTargets.tableObstacle} gives the
 *       refusal, with its remedy.
 * </ul>
 *
 * <p>Add the operator to {@code RandomChangesTest}, which compares every table with that of a fresh run.
 */
@NullMarked
package io.fluxstreams.internal.lineage;

import org.jspecify.annotations.NullMarked;
