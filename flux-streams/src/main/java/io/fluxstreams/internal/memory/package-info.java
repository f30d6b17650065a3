/**
 * The test driver's engine: the production tasks on a log in memory, run on the caller's thread. Not API.
 */
@NullMarked
package io.fluxstreams.internal.memory;

import org.jspecify.annotations.NullMarked;
