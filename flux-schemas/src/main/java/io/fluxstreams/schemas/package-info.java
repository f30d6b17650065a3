/**
 * Serdes for Avro, Protobuf and JSON Schema, in the wire format of Confluent's schema registry.
 *
 * <p>Make one {@link io.fluxstreams.schemas.SchemaRegistry}, and give it to the factory of a format. Only that format's
 * library need be on the class path.
 */
@NullMarked
package io.fluxstreams.schemas;

import org.jspecify.annotations.NullMarked;
