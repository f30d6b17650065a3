/** Protobuf, on Google's library. Wire parses schemas that a registry gives as text. */
@NullMarked
package io.fluxstreams.schemas.internal.protobuf;

import org.jspecify.annotations.NullMarked;
