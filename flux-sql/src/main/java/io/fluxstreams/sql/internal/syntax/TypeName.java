package io.fluxstreams.sql.internal.syntax;

import java.util.List;

/** A type as it was written. */
public sealed interface TypeName {
    Span at();

    /** A built-in type, such as {@code DECIMAL(4, 2)}, or one from CREATE TYPE. */
    record Named(Name name, List<String> parameters, Span at) implements TypeName {}

    record ArrayOf(TypeName element, Span at) implements TypeName {}

    record MapOf(TypeName key, TypeName value, Span at) implements TypeName {}

    record StructOf(List<Name> names, List<TypeName> types, Span at) implements TypeName {}
}
