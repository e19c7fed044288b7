//! A query's parameters and rows, alike for both databases. Values are of SQLite's few kinds.

use rusqlite::types::{FromSql, Value, ValueRef};

use super::{Result, postgres};

pub(super) trait Param {
    fn value(&self) -> ValueRef<'_>;
}

macro_rules! params {
    ($($type:ty => |$this:ident| $value:expr,)*) => {$(
        impl Param for $type {
            fn value(&self) -> ValueRef<'_> {
                let $this = self;
                $value
            }
        }
    )*};
}
params! {
    i64 => |number| ValueRef::Integer(*number),
    u32 => |number| ValueRef::Integer((*number).into()),
    bool => |truth| ValueRef::Integer((*truth).into()),
    str => |text| text.into(),
    String => |text| text.as_str().into(),
    [u8] => |bytes| bytes.into(),
    Value => |value| value.into(),
}

impl<T: Param + ?Sized> Param for &T {
    fn value(&self) -> ValueRef<'_> {
        T::value(self)
    }
}

impl<T: Param> Param for Option<T> {
    fn value(&self) -> ValueRef<'_> {
        self.as_ref().map_or(ValueRef::Null, T::value)
    }
}

pub(super) trait Params {
    fn values(&self) -> Vec<ValueRef<'_>>;

    fn owned_values(&self) -> Result<Vec<Value>> {
        self.values()
            .into_iter()
            .map(|value| Ok(Value::column_result(value)?))
            .collect()
    }
}

/// Without a type of its own, `[]` would need one written.
impl Params for [i64; 0] {
    fn values(&self) -> Vec<ValueRef<'_>> {
        Vec::new()
    }
}

impl Params for Vec<Value> {
    fn values(&self) -> Vec<ValueRef<'_>> {
        self.iter().map(Param::value).collect()
    }
}

macro_rules! arrays_are_params {
    ($($length:literal)*) => {$(
        impl<T: Param> Params for [T; $length] {
            fn values(&self) -> Vec<ValueRef<'_>> {
                self.iter().map(Param::value).collect()
            }
        }
    )*};
}
arrays_are_params!(1 2 3 4);

macro_rules! tuple_is_params {
    ($($index:tt $type:ident),*) => {
        impl<$($type: Param),*> Params for ($($type,)*) {
            fn values(&self) -> Vec<ValueRef<'_>> {
                vec![$(self.$index.value()),*]
            }
        }
    };
}
tuple_is_params!(0 A, 1 B);
tuple_is_params!(0 A, 1 B, 2 C);
tuple_is_params!(0 A, 1 B, 2 C, 3 D);
tuple_is_params!(0 A, 1 B, 2 C, 3 D, 4 E);
tuple_is_params!(0 A, 1 B, 2 C, 3 D, 4 E, 5 F);
tuple_is_params!(0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G);
tuple_is_params!(0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H);
tuple_is_params!(0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H, 8 I);
tuple_is_params!(0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H, 8 I, 9 J);
tuple_is_params!(0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H, 8 I, 9 J, 10 K, 11 L, 12 M);

pub(super) enum Row<'r> {
    Sqlite(&'r rusqlite::Row<'r>),
    Postgres(&'r tokio_postgres::Row),
}

impl Row<'_> {
    pub fn get<T: FromSql>(&self, column: usize) -> Result<T> {
        Ok(T::column_result(self.value(column)?)?)
    }

    pub fn value(&self, column: usize) -> Result<ValueRef<'_>> {
        match self {
            Self::Sqlite(row) => Ok(row.get_ref(column)?),
            Self::Postgres(row) => postgres::value_in(row, column),
        }
    }
}
