/** Shows the objects of Avro and Protobuf as JSON over HTTP. */
@NullMarked
package io.fluxstreams.schemas.internal.view;

import org.jspecify.annotations.NullMarked;
