/** What the formats share: the wire format, subjects and ids, and the form of keys and values in state. */
@NullMarked
package io.fluxstreams.schemas.internal.serde;

import org.jspecify.annotations.NullMarked;
