/**
 * Typed, cached, changelogged state above the byte stores. Not API.
 *
 * <p>A byte store holds only committed rows. A task reads and writes through a {@code CachedStore}, which keeps the
 * uncommitted rows and as many others as the {@code CacheBudget} allows, and turns each epoch's changes into changelog
 * records. {@code RowLayout}, {@code WindowKeys} and {@code Checkpoint} are the stored formats.
 */
@NullMarked
package io.fluxstreams.internal.store;

import org.jspecify.annotations.NullMarked;
