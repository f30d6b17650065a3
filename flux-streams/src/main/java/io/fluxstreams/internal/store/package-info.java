/**
 * Typed, cached, changelogged state above the byte stores, and the formats that it is kept in. Not API.
 */
@NullMarked
package io.fluxstreams.internal.store;

import org.jspecify.annotations.NullMarked;
