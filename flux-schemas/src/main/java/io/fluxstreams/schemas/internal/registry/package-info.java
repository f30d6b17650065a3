/** The registry's REST API, and what is cached of its answers. It knows no format. */
@NullMarked
package io.fluxstreams.schemas.internal.registry;

import org.jspecify.annotations.NullMarked;
