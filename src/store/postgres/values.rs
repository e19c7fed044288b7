//! SQLite's kinds of value and its placeholders, as PostgreSQL takes and gives them.

use rusqlite::types::{Value, ValueRef};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error, Row};

use crate::store::Result;

/// It goes with its parameters' types, in one round trip, and leaves no prepared statement.
pub struct Statement {
    sql: String,
    params: Vec<(Box<dyn ToSql + Send + Sync>, Type)>,
}

impl Statement {
    pub fn new(sql: &str, params: Vec<Value>) -> Self {
        Self {
            sql: sql.replace('?', "$"),
            params: params.into_iter().map(typed).collect(),
        }
    }

    pub async fn execute(&self, client: &Client) -> std::result::Result<u64, Error> {
        client.execute_typed(&self.sql, &self.borrowed()).await
    }

    pub async fn query(&self, client: &Client) -> std::result::Result<Vec<Row>, Error> {
        client.query_typed(&self.sql, &self.borrowed()).await
    }

    fn borrowed(&self) -> Vec<(&(dyn ToSql + Sync), Type)> {
        let params = self.params.iter();
        params
            .map(|(value, kind)| (&**value as &(dyn ToSql + Sync), kind.clone()))
            .collect()
    }
}

fn typed(value: Value) -> (Box<dyn ToSql + Send + Sync>, Type) {
    match value {
        // The server then takes the type from the place.
        Value::Null => (Box::new(None::<String>), Type::UNKNOWN),
        Value::Integer(number) => (Box::new(number), Type::INT8),
        Value::Real(number) => (Box::new(number), Type::FLOAT8),
        // PostgreSQL's text can't hold a NUL. In JSON, where questions are, it is escaped.
        Value::Text(text) => (Box::new(text.replace('\0', "\u{fffd}")), Type::TEXT),
        Value::Blob(bytes) => (Box::new(bytes), Type::BYTEA),
    }
}

pub fn value_in(row: &Row, column: usize) -> Result<ValueRef<'_>> {
    let value = match row.columns().get(column).map(|column| column.type_()) {
        Some(&Type::INT8) => row
            .try_get::<_, Option<i64>>(column)?
            .map(ValueRef::Integer),
        Some(&Type::BOOL) => {
            let truth = row.try_get::<_, Option<bool>>(column)?;
            truth.map(|truth| ValueRef::Integer(truth.into()))
        }
        Some(&Type::BYTEA) => row.try_get::<_, Option<&[u8]>>(column)?.map(ValueRef::Blob),
        _ => row.try_get::<_, Option<&str>>(column)?.map(ValueRef::from),
    };
    Ok(value.unwrap_or(ValueRef::Null))
}
