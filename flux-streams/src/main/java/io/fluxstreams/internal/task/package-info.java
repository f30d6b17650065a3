/**
 * A task turns batches of input into epochs, on one thread at a time. Not API.
 */
@NullMarked
package io.fluxstreams.internal.task;

import org.jspecify.annotations.NullMarked;
