/**
 * What an application keeps on the brokers: which topics are its own, whether a plan fits them, and their creation,
 * takeover and reset. Everything here blocks, and finds every reason to refuse before it changes anything. Not API.
 */
@NullMarked
package io.fluxstreams.internal.topics;

import org.jspecify.annotations.NullMarked;
