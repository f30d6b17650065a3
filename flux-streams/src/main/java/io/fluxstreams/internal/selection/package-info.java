/**
 * The criteria of a {@code Selection}, for the views and {@code flux-query} to read. Not API. This package depends on
 * no other, so both the public type and its readers can depend on it.
 */
@NullMarked
package io.fluxstreams.internal.selection;

import org.jspecify.annotations.NullMarked;
