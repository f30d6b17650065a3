/** JSON Schema, on Jackson. A validator is needed only where validation is switched on. */
@NullMarked
package io.fluxstreams.schemas.internal.json;

import org.jspecify.annotations.NullMarked;
