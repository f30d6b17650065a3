/** Reads another service's tables over HTTP, through the same interface as the service's own code does. */
@NullMarked
package io.fluxstreams.query.client;

import org.jspecify.annotations.NullMarked;
