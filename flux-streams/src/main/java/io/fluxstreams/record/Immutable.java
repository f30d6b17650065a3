package io.fluxstreams.record;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Promises that an instance of this class, and everything in it, never changes. Stores then share such a value, where
 * they would otherwise copy it through its serde. A Java record of strings, numbers and dates needs no such promise.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface Immutable {}
