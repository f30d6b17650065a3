/**
 * Moves the rows of a store to a new number of partitions. It knows the stored layouts, and nothing of the brokers.
 *
 * <p>A changelog is replayed record by record, tombstones included, and each goes to the new partition of the key that
 * it belongs to. So a store of any size moves in constant memory. The few rows that stand for a whole partition, such
 * as its clock, are merged, and written to every new partition at the end.
 */
@NullMarked
package io.fluxstreams.internal.resize;

import org.jspecify.annotations.NullMarked;
