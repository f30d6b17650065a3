/** A small schema registry for tests and local development. It keeps everything in memory. */
@NullMarked
package io.fluxstreams.registry;

import org.jspecify.annotations.NullMarked;
