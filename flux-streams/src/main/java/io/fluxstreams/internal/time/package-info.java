/**
 * Event time and order across tasks: watermarks, clocks, idleness and the stored timer queue.
 *
 * <p><b>The invariant.</b> A task never acts on the absence of a record unless the task that would send it has proven
 * that absence. Silence proves nothing, so a task that is dead, stalled or cut off holds back all that depends on it.
 *
 * <p>Three quantities travel in a {@link io.fluxstreams.internal.format.Watermark}:
 *
 * <ul>
 *   <li><b>Event time</b> closes windows and makes records late. An {@link io.fluxstreams.internal.time.EventClock}
 *       never passes the bound of an upstream task, or a result that an upstream operator holds back.
 *   <li>A <b>position</b> orders records. It is the timestamp of the source record that the task was processing when it
 *       sent the record, so merging by position gives the order in which a single task would have produced them. A task
 *       takes no record while an upstream task may still send one with a lower position.
 *   <li>A <b>date</b> says when something was true, without comparing the clocks of two machines. It is the sum of the
 *       end offsets of all the application's source partitions. It grows as records are written, is the same for all
 *       instances, and stands still when all is quiet, so that a quiet application has nothing to renew.
 * </ul>
 *
 * <p>A task with no more input must not hold the others back for ever. So it announces a dated proof: "I have processed
 * all that my sources held at this date". That releases the positions, and if the task is idle also the event time,
 * that the reader had seen by that date, and nothing later. Live input would be slow if every record waited for such a
 * proof. So an upstream task that has caught up holds back no position until its proof lapses, which is when the
 * sources have been ahead of its date for a few seconds.
 */
@NullMarked
package io.fluxstreams.internal.time;

import org.jspecify.annotations.NullMarked;
